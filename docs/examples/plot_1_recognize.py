"""
Name and viewpoint
==================

Learn six chairs from their meshes, then recognise a new view of each.
"""

import matplotlib.pyplot as plt

from skviews import ViewRecognizer
from skviews.datasets import make_chair_meshes, render_views

meshes = make_chair_meshes(6)
model = ViewRecognizer().fit(meshes=meshes)

truth = [(35, 20), (310, 25), (140, 15), (60, 35), (335, 10), (230, 30)]
options = {"size": 192, "color": "burlywood", "renderer": "software"}
new = render_views(
    meshes, dict(zip(meshes, [[each] for each in truth], strict=True)), **options
)
answers = model.recognize(new.images)

_, axes = plt.subplots(1, 6, figsize=(10, 2.5), layout="constrained")
for i, ax in enumerate(axes):
    found = f"{answers.azimuth[i]:.0f}°, {answers.elevation[i]:.0f}°"
    ax.imshow(new.images[i])
    ax.set_title(f"{answers.label[i]}\n{found}", fontsize=11)
    ax.set_xlabel("{}\n{}°, {}°".format(new.target[i], *truth[i]), color="0.45")
    ax.set(xticks=[], yticks=[], frame_on=False)
plt.show()

# %%
# Above each picture are the answer's name, azimuth and elevation; below it, the truth.
