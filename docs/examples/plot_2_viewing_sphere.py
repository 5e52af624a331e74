"""
The viewing sphere
==================

89 equally spaced viewpoints, seen from above, and the view of a chair from each.
"""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.offsetbox import AnnotationBbox, OffsetImage

from skviews.datasets import make_chair_meshes, render_views, view_sphere
from skviews.plotting import ViewSphereDisplay

viewpoints = view_sphere(89)
views = render_views(
    make_chair_meshes(1), viewpoints, size=128, color="burlywood", renderer="software"
)

_, ax = plt.subplots(figsize=(8, 8), subplot_kw={"projection": "polar"})
ViewSphereDisplay(viewpoints).plot(ax).views_.set_visible(False)
ax.tick_params(axis="x", pad=22)
ax.grid(color="0.9")
ax.set(frame_on=False, yticklabels=[])
for image, mask, (azimuth, elevation) in zip(
    views.images, views.masks, viewpoints, strict=True
):
    sprite = OffsetImage(np.dstack([image / 255, mask]), zoom=0.32)
    place = np.radians(azimuth), elevation
    ax.add_artist(AnnotationBbox(sprite, place, frameon=False, annotation_clip=False))
plt.show()

# %%
# The rings are at 30° and 60° of elevation. Near the pole,
# a change of azimuth only turns the picture.
