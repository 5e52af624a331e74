import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skviews import LCVTemplateClassifier, ObjectCropper, plotting
from skviews.datasets import make_chair_meshes, render_views


@pytest.fixture(scope="module")
def views():
    meshes = make_chair_meshes(2, random_state=0)
    return render_views(meshes, [[20, 25], [40, 25], [30, 25]], 64, "software")


@pytest.fixture(scope="module")
def model(views):
    basis = [0, 1, 3, 4]
    return LCVTemplateClassifier().fit(views.images[basis], views.target[basis])


def test_the_synthesis_stands_beside_its_views_and_landmarks(model, views):
    display = plotting.SynthesisDisplay.from_estimator(model, views.images[5])
    shown = [ax.images[0].get_array() for ax in display.axes_]
    assert_allclose(shown[:3], views.images[3:] / 255, atol=1e-6)
    assert np.corrcoef(shown[2].ravel(), shown[3].ravel())[0, 1] > 0.9
    dots = display.axes_[1].collections[0].get_offsets()
    assert_array_equal(dots, model.pair(views.target[5]).landmarks[1])


@pytest.mark.parametrize("form", ["flat row", "palette"])
def test_the_target_is_shown_in_any_form_that_can_be_matched(model, views, form):
    picture = views.images[5] // 51 * 51  # Few enough levels for any palette.
    given = {
        "flat row": picture.ravel(),
        "palette": Image.fromarray(picture).quantize(),
    }
    display = plotting.SynthesisDisplay.from_estimator(model, given[form])
    shown = np.atleast_3d(display.axes_[2].images[0].get_array())
    assert_allclose(shown[..., 0], picture / 255, atol=1e-6)


def test_names_with_dollar_signs_are_no_formulas():
    names = ["$1_$2"]
    heat = plotting.CorrelationDisplay([[0.9]], names, names).plot()
    bars = plotting.OptimizerComparisonDisplay({"de": [[0.9]]}, names).plot()
    for axis in (heat.ax_.xaxis, heat.ax_.yaxis, bars.axes_[1].xaxis):
        axis.figure.canvas.draw()
        assert [label.get_text() for label in axis.get_ticklabels()] == names


def test_the_slice_has_its_minimum_at_the_match(model, views):
    display = plotting.ObjectiveSliceDisplay.from_estimator(
        model, views.images[2], coefficient="b1"
    )
    likelihood, prior, posterior = (line.get_ydata() for line in display.lines_)
    assert_allclose(likelihood + prior, posterior)
    best = model.match(views.images[2]).coefficients[6]
    assert display.values[posterior.argmin()] == pytest.approx(best, abs=0.011)
    with pytest.raises(ValueError, match="one of a0"):
        plotting.ObjectiveSliceDisplay.from_estimator(
            model, views.images[2], coefficient="c1"
        )


def test_the_heat_map_has_a_row_for_each_model(model, views):
    pictures = [2, 5, 0]
    display = plotting.CorrelationDisplay.from_estimator(
        model, views.images[pictures], views.target[pictures]
    )
    rows = np.array([label.get_text() for label in display.ax_.get_yticklabels()])
    assert_array_equal(
        rows[display.image_.get_array().argmax(axis=0)], views.target[pictures]
    )


def test_the_bars_count_runs_near_the_truth():
    runs = {"de": [[0.96, 0.9], [0.94, 0.9]], "simplex": [[0.5, 0.9], [0.5, 0.8]]}
    display = plotting.OptimizerComparisonDisplay(
        runs, ["a", "b"], truth=[1, 0.9]
    ).plot()
    assert [bar.get_height() for bar in display.axes_[1].patches] == [50, 100, 0, 50]


@pytest.mark.filterwarnings("ignore:The chains are too short")
def test_each_histogram_holds_its_coefficients_samples(model, views):
    display = plotting.PosteriorDisplay.from_estimator(
        model, views.images[2], n_samples=300
    )
    ax = display.axes_[1, 2]
    assert ax.get_title() == "b2"
    assert sum(bar.get_height() for bar in ax.patches) == 300
    assert ax.patches[0].get_x() == pytest.approx(display.posterior.samples[:, 7].min())
    legend = display.figure_.legends[0]
    assert legend_texts(legend) == ["Samples", "Best match", "Cluster centres"]
    assert "too short" in legend.get_title().get_text()


def legend_texts(legend):
    return [text.get_text() for text in legend.get_texts()]


@pytest.mark.filterwarnings("ignore:The chains are too short")
@pytest.mark.parametrize("searched", [False, True])
def test_a_pipeline_or_search_is_drawn_as_its_classifier_sees_it(views, searched):
    estimator = make_pipeline(ObjectCropper(size=40), LCVTemplateClassifier())
    if searched:
        grid = {"lcvtemplateclassifier__rigid": [True]}
        estimator = GridSearchCV(estimator, grid, cv=[([0, 3], [1, 4])])
    with pytest.raises(NotFittedError):
        plotting.SynthesisDisplay.from_estimator(estimator, views.images[5])
    estimator.fit(views.images[:5], views.target[:5])
    cropper, classifier = estimator.best_estimator_ if searched else estimator
    image, crops = views.images[5], cropper.transform(views.images[5:])
    match = classifier.match(crops[0])

    synthesis = plotting.SynthesisDisplay.from_estimator(estimator, image)
    assert_array_equal(synthesis.target, crops[0])
    assert views.target[5] in synthesis.axes_[3].get_title()
    assert legend_texts(synthesis.figure_.legends[0]) == ["Landmarks", "Triangles"]
    heat = plotting.CorrelationDisplay.from_estimator(estimator, [image])
    assert_array_equal(heat.correlation, classifier.correlation(crops))
    assert legend_texts(heat.ax_.get_legend()) == ["Best model"]
    line = plotting.ObjectiveSliceDisplay.from_estimator(estimator, image)
    assert line.values[100] == match.coefficients[2]
    shown = plotting.PosteriorDisplay.from_estimator(estimator, image, n_samples=50)
    assert_array_equal(shown.posterior.match.coefficients, match.coefficients)


def test_another_estimator_is_refused_by_name(views):
    cropper = ObjectCropper().fit(views.images)
    with pytest.raises(TypeError, match="got ObjectCropper"):
        plotting.CorrelationDisplay.from_estimator(cropper, views.images)
