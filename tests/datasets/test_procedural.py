import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from skimage.measure import euler_number, label

from skviews.datasets import (
    make_chair_meshes,
    make_chairs,
    make_part_meshes,
    render_views,
)


@pytest.fixture(scope="module")
def parts():
    return make_part_meshes(1000)


def signature(mesh):
    """Describe a shape by numbers that no scaling, turning or mirroring changes."""
    length = mesh.volume ** (1 / 3)
    return [mesh.area / length**2, *mesh.principal_inertia_components / length**5]


def holes_seen_from_above(meshes):
    data = render_views(meshes, [[0, 90]], 200, "software", field_of_view=0.1)
    return [1 - euler_number(mask) for mask in data.masks]


@pytest.mark.parametrize("make", [make_chair_meshes, make_part_meshes])
def test_the_seed_fixes_one_long_list(make):
    short, long, other = make(4), make(9), make(4, random_state=1)
    assert list(short) == list(long)[:4]
    areas = [[mesh.area for mesh in each.values()][:4] for each in (short, long, other)]
    assert areas[0] == areas[1] != areas[2]
    for count in (0, 10**6):
        with pytest.raises(ValueError, match="parameter"):
            make(count)


def test_a_thousand_chairs_are_distinct_and_of_human_size():
    chairs = make_chair_meshes(1000).values()
    assert len(chairs) == 1000
    assert pdist([signature(chair) for chair in chairs]).min() > 1e-3
    low, high = np.array([chair.bounds for chair in chairs]).transpose(1, 0, 2)
    assert abs(low[:, 1]).max() < 0.03
    assert 0.55 < high[:, 1].min() < high[:, 1].max() < 1.4


def test_no_piece_of_a_chair_floats():
    data = make_chairs(70, 3, size=200, renderer="software")
    assert all(label(picture < 255).max() == 1 for picture in data.images)


def test_random_state_moves_the_viewpoints_of_each_chair_and_not_the_chairs():
    options = {"size": 32, "renderer": "software"}
    first, second = (make_chairs(2, 3, "random", 7, seed, **options) for seed in (1, 2))
    assert len(np.unique([first.viewpoints, second.viewpoints])) == 24
    for data in (first, second):
        views = data.viewpoints.reshape(2, 3, 2)
        again = render_views(make_chair_meshes(2, 7), views, **options)
        np.testing.assert_array_equal(data.images, again.images)


def test_parts_are_closed_and_no_two_share_a_shape_but_for_handed_pairs(parts):
    assert len(parts) == 1000
    assert all(part.is_volume for part in list(parts.values())[:200])
    unhanded = [part for name, part in parts.items() if not name.endswith("left")]
    assert pdist([signature(part) for part in unhanded]).min() > 1e-5


def test_handed_pairs_are_mirror_images_that_no_turn_brings_together(parts):
    def in_principal_axes(mesh):
        axes = mesh.principal_inertia_vectors
        return (mesh.vertices - mesh.center_mass) @ axes.T * np.linalg.det(axes)

    half_turns = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    lefts = [name for name in parts if name.endswith("left")]
    assert len(lefts) == 143
    for name in lefts:
        left = KDTree(in_principal_axes(parts[name]))
        right = in_principal_axes(parts[name.replace("left", "right")])
        turned, mirrored = (
            min(left.query(sign * turn * right)[0].max() for turn in half_turns)
            for sign in (1, -1)
        )
        assert mirrored < 1e-6
        assert turned > 5


@pytest.mark.parametrize(("ending", "bores"), [("holes", 0), ("bolts", 1)])
def test_light_passes_through_as_many_holes_as_the_name_says(parts, ending, bores):
    names = [name for name in parts if name.endswith(ending)][:60]
    counts = [int(name.split("_")[2].removesuffix(ending)) + bores for name in names]
    assert holes_seen_from_above([parts[name] for name in names]) == counts


def test_paired_plates_differ_by_one_hole(parts):
    plates = [part for name, part in parts.items() if name.startswith("plate")]
    for fewer, more in zip(plates[::2], plates[1::2], strict=True):
        assert fewer.euler_number - more.euler_number == 2
        assert set(map(tuple, fewer.vertices)) < set(map(tuple, more.vertices))
