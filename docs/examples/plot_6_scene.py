"""
Objects in a scene
==================

The model that names single pictures also finds its objects in clutter, among chairs
that it does not know.
"""

import matplotlib.pyplot as plt
from skimage.data import rocket

from skviews import ViewRecognizer
from skviews.datasets import make_chairs, make_scenes
from skviews.plotting import DetectionDisplay

options = {"size": 160, "renderer": "software"}
views = make_chairs(4, 89, **options)
model = ViewRecognizer().fit(views.images, views.target, viewpoints=views.viewpoints)

new = make_chairs(4, 10, "random", random_state=0, **options)
stage = {"grounds": [rocket()], "scales": (1, 1.4), "random_state": 0}
scenes = make_scenes(new, 1, n_objects=3, n_distractors=2, **stage)
DetectionDisplay.from_estimator(model, scenes.images[0])
plt.show()

# %%
# Here is the truth. Seen level, a thin chair looks much the same from front and back.


for name, (azimuth, elevation) in zip(
    scenes.target[0], scenes.viewpoints[0], strict=True
):
    print(f"{name}: az {azimuth:.0f}°, el {elevation:.0f}°")
