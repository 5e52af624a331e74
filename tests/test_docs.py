"""The README and the manual: their examples run, and the reference is complete."""

import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import skviews
from skviews.datasets import make_chair_meshes, make_chairs, save_images

ROOT = Path(__file__).parents[1]


def python_blocks(page):
    """Give each block as code whose line numbers are the page's."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, block.start(1)) + block[1]
        for block in re.finditer(r"^```python\n(.*?)^```", text, re.M | re.S)
    ]


PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if python_blocks(page)
]


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    """Give a folder with the ``cad/`` and ``photos/`` that the examples speak of."""
    folder = tmp_path_factory.mktemp("reader")
    (folder / "cad").mkdir()
    for name, mesh in make_chair_meshes(2).items():
        mesh.export(folder / "cad" / f"{name}.stl")
    save_images(make_chairs(2, 8, size=96, renderer="software"), folder / "photos")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, readers_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_files, tmp_path / "work"))
    names = {"__name__": "__main__"}
    for code in python_blocks(page):
        exec(compile(code, page, "exec"), names)
    plt.close("all")


def test_the_reference_lists_every_public_class_and_function():
    listed = set((ROOT / "docs" / "api.rst").read_text(encoding="utf-8").split())
    public = {}
    for name in skviews.__all__:
        member = public[name] = getattr(skviews, name)
        for inner in getattr(member, "__all__", []):
            if inner not in skviews.__all__:
                public[f"{name}.{inner}"] = getattr(member, inner)
    assert {name for name, member in public.items() if callable(member)} <= listed
