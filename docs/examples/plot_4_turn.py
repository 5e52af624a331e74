"""
A turn between two views
========================

Two views and ten coefficients give the views between them, with no 3-D model.
"""

import matplotlib.pyplot as plt
import numpy as np

from skviews.datasets import make_chair_meshes, render_views
from skviews.lcv import ViewPair

azimuths = np.linspace(20, 52, 5)
viewpoints = [(azimuth, 15) for azimuth in azimuths]
chair = make_chair_meshes(6)["lounge_006"]
views = render_views(chair, viewpoints, size=160, renderer="software")
pair = ViewPair(*views.images[[0, -1]], viewpoints=views.viewpoints[[0, -1]])

# %%
# The pair has found its own landmarks. For a small turn, each point moves in a straight
# line from its place in the first view to its place in the second.

_, axes = plt.subplots(2, 5, figsize=(10, 4.4), layout="constrained")
for column, t, real in zip(axes.T, np.linspace(0, 1, 5), views.images, strict=True):
    a, b = [0, 1 - t, 0, t, 0], [0, 0, 1 - t, 0, t]
    column[0].imshow(pair.synthesize(a + b), cmap="gray", vmin=0, vmax=1)
    column[1].imshow(real, cmap="gray", vmin=0, vmax=255)
for ax, azimuth in zip(axes[0], azimuths, strict=True):
    ax.set_title(f"{azimuth:g}°")
plt.setp(axes, xticks=[], yticks=[])
axes[0, 0].set_ylabel("Synthesised")
axes[1, 0].set_ylabel("Rendered")
plt.show()

# %%
# The outer columns are the two given views. A pair is one continuous sheet, so thin
# parts that cross between them, such as legs, come out bent or doubled.
