from copy import deepcopy

import pandas as pd
from numpy.testing import assert_array_equal
from PIL import Image

from skviews import ViewRecognizer
from skviews.datasets import render_views
from skviews.plotting import RecognitionDisplay


def test_a_file_stands_beside_its_objects_name_and_viewpoint(chairs, tmp_path):
    model = ViewRecognizer().fit(chairs.images[:1], ["stool"], [[359.7, -0.2]])
    Image.fromarray(chairs.images[0]).save(tmp_path / "photo.png")
    display = RecognitionDisplay.from_estimator(model, [tmp_path / "photo.png"])
    titles = [ax.get_title() for ax in display.axes_[0]]
    assert titles == ["photo.png", "stool (100%)\naz 0°, el 0°"]


def test_each_row_of_a_table_is_a_picture(chairs):
    table = pd.DataFrame(chairs.images[::12].reshape(-1, 64 * 64))
    model = ViewRecognizer(image_shape=(64, 64)).fit(table, chairs.target[::12])
    display = RecognitionDisplay.from_estimator(model, table[:3])
    shown = [ax.images[0].get_array() for ax in display.axes_[:, 0]]
    assert_array_equal(shown, chairs.images[:36:12])


def test_a_mesh_is_drawn_as_it_was_found_to_lie(cad, cad_model):
    views = render_views(cad["b"], [[50, 25]], 192, "software", roll=70)
    model = deepcopy(cad_model).set_params(up="z")  # It counts from the next fit.
    display = RecognitionDisplay.from_estimator(model, views.images)
    mask = display.views[0].reshape(192, 192, -1).min(axis=2) < 245
    assert (mask ^ views.masks[0]).sum() < 0.3 * views.masks[0].sum()
