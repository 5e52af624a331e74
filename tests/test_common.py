"""What holds for every public estimator, and for the package as a whole."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import estimator_checks, get_tags

import skviews

PUBLIC = [getattr(skviews, name) for name in skviews.__all__]
ESTIMATORS = [
    each()
    for each in PUBLIC
    if inspect.isclass(each) and issubclass(each, BaseEstimator)
]
LAYERS = [
    {"_core"},
    {"_io"},
    {"_image"},
    {"geometry"},
    {"_rendering"},
    {"features", "classifiers", "model_selection", "metrics"},
    {"lcv", "datasets"},
    {"pose"},
    {"detection"},
    {"recognizer", "plotting"},
    {"_evaluation"},
    {"_cli"},
    {"__main__"},
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_passes_all_of_scikit_learns_checks(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None)
    assert [
        (result["check_name"], result["exception"])
        for result in results
        if result["status"] != "passed"
    ] == []
    assert len(results) >= (50 if is_classifier(estimator) else 45)
    name = type(estimator).__name__
    estimator_checks.check_dataframe_column_names_consistency(name, estimator)
    estimator_checks.check_param_validation(name, estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_no_tag_excuses_a_check(estimator):
    tags = get_tags(estimator)
    assert tags.input_tags.two_d_array
    assert tags.requires_fit
    assert not any([tags.no_validation, tags.non_deterministic, tags._skip_test])
    assert not getattr(tags.classifier_tags, "poor_score", False)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_arguments_are_keyword_only_and_documented(estimator):
    for name, parameter in inspect.signature(type(estimator)).parameters.items():
        assert parameter.kind is parameter.KEYWORD_ONLY
        assert f"{name} :" in estimator.__doc__ or f"{name}, " in estimator.__doc__


def test_import_loads_nothing_heavy():
    code = "import sys, skviews; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "skviews" in loaded
    assert not {"OpenGL", "pyrender", "numba", "matplotlib"} & set(loaded)


def imported_parts(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("skviews."))


def test_imports_point_down_the_layers():
    level = {part: i for i, layer in enumerate(LAYERS) for part in layer}
    level |= {
        each.__name__: level[each.__module__.split(".")[1]]
        for each in filter(inspect.isclass, PUBLIC)
    }
    root = Path(skviews.__file__).parent
    for file in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = file.relative_to(root).parts[0].removesuffix(".py")
        for part in set(imported_parts(file)) - {own, "__version__"}:
            assert level[part] < level[own], f"{file} imports {part}"
