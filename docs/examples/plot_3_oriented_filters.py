"""
From a view to r0..r4
=====================

Blanz et al. reduce a view to five images of 16 x 16 pixels: the centred picture, r0,
and its edges in four directions, r1..r4.
"""

import matplotlib.pyplot as plt

from skviews import OrientedFilterFeatures
from skviews.datasets import make_chair_meshes, render_views

views = render_views(make_chair_meshes(3), [(35, 20)], renderer="software")
features = OrientedFilterFeatures(filters=False, rescale=False)
reduced = features.fit_transform(views.images).reshape(-1, 5, 16, 16)

_, axes = plt.subplots(3, 6, figsize=(9, 4.8), layout="constrained")
for row, picture, images in zip(axes, views.images, reduced, strict=True):
    for ax, image in zip(row, [picture, *images], strict=True):
        ax.imshow(image, cmap="gray")
        ax.set_axis_off()
for ax, title in zip(axes[0], ["View", "r0", "r1", "r2", "r3", "r4"], strict=True):
    ax.set_title(title)
plt.show()
