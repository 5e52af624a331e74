"""
A grid search and its best model's posterior
============================================

Search over a pipeline for the least error of viewpoint, holding out whole viewpoints.
Then sample the ten coefficients that explain a new picture.
"""

import matplotlib.pyplot as plt
import numpy as np
import sklearn
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from skviews import LCVTemplateClassifier, ObjectCropper
from skviews.datasets import make_chair_meshes, render_views
from skviews.metrics import viewpoint_scorer
from skviews.model_selection import ViewpointSplit
from skviews.plotting import PosteriorDisplay, SynthesisDisplay

chair = make_chair_meshes(6)["lounge_006"]
turntable = [(azimuth, 22) for azimuth in range(0, 360, 10)]
views = render_views(chair, turntable, size=128, renderer="software")

model = Pipeline([("crop", ObjectCropper()), ("lcv", LCVTemplateClassifier())])
sizes = [24, 48, 96]
grid = {"crop__size": sizes, "lcv__rigid": [False, True]}
search = GridSearchCV(model, grid, scoring=viewpoint_scorer, cv=ViewpointSplit(3))
with sklearn.config_context(enable_metadata_routing=True):
    where = {"groups": views.viewpoints, "viewpoints": views.viewpoints}
    search.fit(views.images, views.target, **where)

errors = -np.reshape(search.cv_results_["mean_test_score"], (3, 2))
_, ax = plt.subplots(figsize=(5, 3), layout="constrained")
ax.plot(sizes, errors, "o-", label=["rigid=False", "rigid=True"])
ax.set(xlabel="Side of the crop, pixels", ylabel="Mean error, degrees", xticks=sizes)
ax.legend()
plt.show()

# %%
# The best pipeline matches a new view with two stored ones.

new = render_views(chair, [(44, 22)], size=128, renderer="software")
SynthesisDisplay.from_estimator(search, new.images[0])
plt.show()

# %%
# The histograms show how closely the picture fixes each coefficient.

# sphinx_gallery_thumbnail_number = 3
PosteriorDisplay.from_estimator(search, new.images[0], n_samples=4000)
plt.show()
