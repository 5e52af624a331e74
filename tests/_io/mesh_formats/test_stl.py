import pytest
from trimesh.creation import box

from skviews.datasets._rendering.materials import has_own_colours

BINARY = b"solid box".ljust(80) + box().export(file_type="stl")[80:]
UNCOUNTED = BINARY[:80] + bytes(4) + BINARY[84:]
FACETS = box().export(file_type="stl_ascii").strip().splitlines()[1:-1]
OPEN = "\n".join(["solid vertex facet", *FACETS, ""])
TEXT = f"{OPEN}endsolid vertex facet\n"


@pytest.mark.parametrize(
    "content",
    [
        BINARY + b"\r\n",
        BINARY + bytes(100),
        UNCOUNTED,
        UNCOUNTED + bytes(120),
        OPEN,
        TEXT.upper().replace("\n", "\r\n") + "\0" * 9,
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\n  color 0.8 0.8 0.8\n", 1),
    ],
    ids=["newline", "padded", "0", "0 padded", "open", "capitals", "marked", "color"],
)
def test_untidy_files(load, content):
    mesh = load("a.stl", content)
    assert (len(mesh.faces), mesh.volume) == (12, pytest.approx(1))
    assert not has_own_colours(mesh)


def test_all_solids_are_read(load):
    assert len(load("a.stl", TEXT * 2).faces) == 24


@pytest.mark.parametrize(
    "content",
    [BINARY[:-50], UNCOUNTED[:-9], OPEN[:-30], TEXT + OPEN, TEXT + "solid b"],
    ids=["binary", "count of 0", "in a facet", "after a facet", "after a name"],
)
def test_cut_short(load, content):
    with pytest.raises(ValueError, match=r"a\.stl.*cut short"):
        load("a.stl", content)


def test_triangles_beyond_the_count_are_not_taken_for_padding(load):
    with pytest.raises(ValueError, match="24 triangles, but its header says 12"):
        load("a.stl", BINARY + BINARY[84:])
