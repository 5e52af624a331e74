from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skviews import ViewRecognizer
from skviews.datasets import render_views
from skviews.plotting import CatalogueDisplay, RecognitionDisplay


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


def overlap(first, second):
    first, second = first[..., 3] > 127, second[..., 3] > 127
    return (first & second).sum() / (first | second).sum()


def test_a_mesh_is_drawn_as_it_was_found_to_lie(cad, cad_model):
    views = render_views(cad["b"], [[50, 25]], 192, "software", roll=70)
    display = RecognitionDisplay.from_estimator(cad_model, views.images)
    assert overlap(display.views[0], display.cutouts[0]) > 0.8
    assert overlap(display.runners_up[0], display.cutouts[0]) < 0.8
    assert display.runner_up_axes_[0].get_title() in "ac"


@pytest.mark.parametrize("with_viewpoints", [False, True])
def test_a_stored_view_is_rolled_as_the_picture_is(chairs, with_viewpoints):
    viewpoints = chairs.viewpoints[:48:6] if with_viewpoints else None
    model = ViewRecognizer(max_roll=180)
    model.fit(chairs.images[:48:6], chairs.target[:48:6], viewpoints)
    display = RecognitionDisplay.from_estimator(model, [np.rot90(chairs.images[18])])
    assert overlap(display.views[0], display.cutouts[0]) > 0.8
    assert overlap(np.rot90(display.views[0], 2), display.cutouts[0]) < 0.6


def test_a_search_over_a_pipeline_is_drawn_and_no_titles_collide(chairs):
    pipeline = make_pipeline(FunctionTransformer(np.fliplr), ViewRecognizer())
    names = np.repeat(["W" * 80, "$a^{$"], 2)
    search = GridSearchCV(pipeline, {}, cv=[([0, 2], [1, 3])])
    search.fit(images := chairs.images[:48:12], names)
    display = RecognitionDisplay.from_estimator(search, images[[0, 1, 2, 3, 0]])
    assert_array_equal(display.pictures[0][..., 0], images[0, ::-1])
    catalogue = CatalogueDisplay.from_estimator(search)
    assert [len(row) for row in catalogue.axes_.values()] == [2, 2]
    for figure in display.figure_, catalogue.figure_:
        figure.canvas.draw()
        boxes = [ax.get_tightbbox() for ax in figure.axes]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
        assert all(figure.bbox.contains(*p) for box in boxes for p in box.get_points())


def test_the_catalogue_shows_what_a_mask_cut_away(chairs):
    masks = chairs.masks[[18, 18]]
    masks[1, 32:] = False
    model = ViewRecognizer().fit(chairs.images[[18, 18]], ["all", "top"], masks=masks)
    display = CatalogueDisplay.from_estimator(model, "top")
    assert list(display.objects) == ["top"]
    assert_array_equal(
        display.objects["top"]["photo 1 of 1"][..., 3], model.views_.masks[1]
    )
