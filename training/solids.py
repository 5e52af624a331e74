"""Random solids like moulded and machined parts, on which all weights are learnt."""

import numpy as np
from manifold3d import CrossSection, Manifold
from numpy.random import Generator
from trimesh import Trimesh
from trimesh.sample import sample_surface

from skviews._rendering.shapes import Shape, make_shape
from skviews.datasets import make_chair_meshes, make_part_meshes

SEGMENTS = 28
#: Quarter turns that bring each side of a solid to the top, in degrees.
SIDES = [(0, 0, 0), (180, 0, 0), (90, 0, 0), (-90, 0, 0), (0, 90, 0), (0, -90, 0)]


def random_shapes(n: int, seed: int) -> list[Shape]:
    """Give random solids, with a tenth of built-in chairs and parts."""
    random = np.random.default_rng(seed)
    meshes = [
        *make_chair_meshes(n // 20, random_state=seed + 100).values(),
        *make_part_meshes(min(n // 20, 1000), random_state=seed + 100).values(),
    ]
    shapes = [to_shape(mesh.vertices, mesh.faces) for mesh in meshes]
    while len(shapes) < n:
        shapes.append(solid_to_shape(random_solid(random), random))
    return shapes


def random_solid(random: Generator) -> Manifold:
    """Give one or two bodies with a few features."""
    solid = _body(random)
    if random.random() < 0.35:
        other = _body(random).scale([random.uniform(0.4, 1)] * 3)
        other = other.rotate(SIDES[random.integers(6)])
        corner = random.choice([-1, 0, 1], 3)
        flush = (_extents(solid) - _extents(other)) / 2 * corner
        axis = random.integers(3)
        flush[axis] = (_extents(solid) + 0.7 * _extents(other))[axis] / 2
        solid += other.translate(flush)
    for _ in range(random.integers(1, 5)):
        solid = with_feature(solid, random)
    return solid


def with_feature(solid: Manifold, random: Generator) -> Manifold:
    """Add a pocket, bosses, holes, grooves or a cut to a random side."""
    turn = np.array(SIDES[random.integers(6)])
    solid = _centred(solid.rotate(turn))
    feature = random.choice(
        [_pocket, _bosses, _holes, _grooves, _cut], p=[0.25, 0.33, 0.2, 0.08, 0.14]
    )
    changed = feature(solid, *_extents(solid), random)
    return _centred((changed if changed.volume() > 0.01 else solid).rotate(-turn))


def random_family(random: Generator) -> list[Manifold]:
    """Give solids that differ from one another in one feature or one length."""
    family = [random_solid(random)]
    for _ in range(4):
        parent, scale = family[random.integers(len(family))], np.ones(3)
        scale[random.integers(3)] = random.uniform(1.15, 2) ** random.choice([-1, 1])
        is_longer = random.random() < 0.4
        family.append(
            parent.scale(scale) if is_longer else with_feature(parent, random)
        )
    return family


def with_details(solid: Manifold, random: Generator) -> Manifold:
    """Add what a mould leaves and a CAD file lacks: dimples or ribs, anywhere."""
    mesh = to_trimesh(solid)
    size = _extents(solid).max()
    points, faces = sample_surface(
        mesh, random.integers(4, 40), seed=random.integers(2**31)
    )
    is_rib = random.random() < 0.4
    for point, normal in zip(points, mesh.face_normals[faces], strict=True):
        if is_rib:
            extents = random.permutation([0.03, 0.06, random.uniform(0.06, 0.25)])
            solid += Manifold.cube(extents * size, True).translate(point)
        else:
            radius = random.uniform(0.03, 0.07) * size
            solid -= Manifold.sphere(radius, 12).translate(
                point + 0.3 * radius * normal
            )
    return solid


def to_trimesh(solid: Manifold) -> Trimesh:
    """Triangulate a solid."""
    mesh = solid.to_mesh()
    return Trimesh(mesh.vert_properties[:, :3], mesh.tri_verts, process=False)


def solid_to_shape(solid: Manifold, random: Generator) -> Shape:
    """Triangulate a solid. One in ten is painted in two colours."""
    if random.random() > 0.1:
        mesh = solid.to_mesh()
        return to_shape(mesh.vert_properties[:, :3], mesh.tri_verts)
    brush = _body(random).scale([0.7] * 3).translate(random.normal(0, 0.3, 3))
    first, second = (part.to_mesh() for part in solid.split(brush))
    vertices = np.vstack([first.vert_properties, second.vert_properties])[:, :3]
    faces = np.vstack([first.tri_verts, second.tri_verts + len(first.vert_properties)])
    colors = np.ones(faces.shape)
    colors[: len(first.tri_verts)] = random.uniform(0.1, 0.8, 3)
    return to_shape(vertices, faces, colors)


def to_shape(vertices, faces, colors=None) -> Shape:
    """Fit a mesh in the unit sphere."""
    vertices = vertices - (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    vertices /= np.linalg.norm(vertices, axis=1).max()
    return make_shape(vertices, np.asarray(faces, np.int64), colors)


def _extents(solid):
    return np.ptp(np.reshape(solid.bounding_box(), (2, 3)), axis=0)


def _centred(solid):
    return solid.translate(-np.reshape(solid.bounding_box(), (2, 3)).mean(axis=0))


def _body(random):
    size = np.exp(random.uniform(np.log([0.5, 0.35, 0.15]), np.log([1.6, 1.1, 1.1])))
    if random.random() < 0.3:
        size[0] = size[1]
    if random.random() < 0.1:
        size[0] *= 3
    kind = random.choice(["box", "prism", "turned", "blob"], p=[0.45, 0.28, 0.22, 0.05])
    if kind == "box":
        return Manifold.cube(size, center=True)
    if kind == "prism":
        return _centred(_profile(random).extrude(1).scale(size))
    if kind == "blob":
        balls = [
            Manifold.sphere(random.uniform(0.1, 0.4), SEGMENTS).translate(centre)
            for centre in random.normal(0, 0.25, (2, 3))
        ]
        return _centred(Manifold.batch_hull(balls).scale(size / size.max()))
    half = _profile(random).translate((0.5, 0)).scale((size[1] / 2, size[2]))
    return _centred(half.revolve(SEGMENTS + 4))


def _profile(random):
    """Give an outline in the unit square: slanted, stepped, round or arched."""
    square, circle = CrossSection.square((1, 1), True), CrossSection.circle(0.5, 40)
    a, b = random.uniform(-0.45, 0.3, 2)
    radius = random.uniform(0.1, 0.45)
    corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, a), (b, 0.5), (-0.5, 0.5)]
    inner = CrossSection.square((1 - 2 * radius,) * 2, True)
    quarter = circle.scale((1 - 2 * b, 1 - 2 * a)).translate((b, a)) ^ square
    choices = [
        square,
        circle,
        CrossSection([corners]),
        square - square.translate((b + 0.5, a + 0.5)),
        inner.offset(radius, quality=SEGMENTS),
        (CrossSection([corners]) + quarter).hull(),
        circle.scale((2, 2)).translate((-0.5, -0.5)) ^ square,
        square - circle.scale((radius * 2,) * 2).translate((0, 0.5)),
        CrossSection.circle(0.5, int(random.integers(3, 9))),
    ]
    return choices[random.integers(len(choices))]


def _grid(width, depth, random):
    """Give the places of a regular pattern on a side, and the room at each."""
    pitch = min(width, depth) / random.choice([1, 1, 2, 2, 3])
    nx, ny = (int(np.clip(round(side / pitch), 1, 6)) for side in (width, depth))
    xs, ys = ((np.arange(n) + 0.5) / n - 0.5 for n in (nx, ny))
    places = [(x * width, y * depth) for x in xs for y in ys]
    if random.random() < 0.3:
        places = random.permutation(places)[: random.integers(len(places)) + 1]
    return places, pitch


def _pattern(width, depth, random):
    places, pitch = _grid(width, depth, random)
    across = pitch * random.uniform(0.25, 0.75)
    is_round = random.random() < 0.75
    outline = CrossSection.circle(0.5, SEGMENTS) if is_round else _profile(random)
    copies = [outline.scale((across, across)).translate(tuple(p)) for p in places]
    return sum(copies[1:], copies[0]), across


def _bosses(solid, width, depth, height, random):
    pattern, across = _pattern(width, depth, random)
    rise = across * np.exp(random.uniform(np.log(0.15), np.log(1.8)))
    solid += pattern.extrude(height / 2 + rise)
    if random.random() < 0.4:
        bore = pattern.offset(-across * random.uniform(0.1, 0.25))
        solid -= bore.extrude(rise * 2).translate((0, 0, height / 2))
    return solid


def _holes(solid, width, depth, height, random):
    pattern, across = _pattern(width, depth, random)
    reach = height * min(random.uniform(0.1, 2), 1.01)
    solid -= pattern.extrude(2 * height).translate((0, 0, height / 2 - reach))
    if random.random() < 0.3:
        counterbore = pattern.offset(across * 0.15).extrude(1)
        solid -= counterbore.translate((0, 0, height / 2 - across * 0.15))
    return solid


def _pocket(solid, width, depth, height, random):
    wall = min(width, depth) * random.uniform(0.05, 0.22)
    outline = solid.slice(height * 0.45).offset(-wall)
    if random.random() < 0.5:
        pattern, across = _pattern(width * 0.7, depth * 0.7, random)
        outline -= pattern - pattern.offset(-across * random.uniform(0.1, 0.6))
    floor = height * random.uniform(-0.42, 0.3)
    return solid - outline.extrude(height).translate((0, 0, floor))


def _grooves(solid, width, depth, height, random):
    n = random.integers(1, 8)
    gap = width / (2 * n + 1) * random.uniform(0.2, 1)
    cutter = Manifold.cube((gap, 9, min(gap * random.uniform(1, 3), height)), True)
    for x in (np.arange(n) + 1) / (n + 1) - 0.5:
        solid -= cutter.translate((x * width, 0, height / 2))
    return solid


def _cut(solid, width, depth, height, random):
    cutter = _body(random).scale([random.uniform(0.4, 1.2)] * 3)
    if random.random() < 0.4:
        cutter = cutter.rotate((0, random.uniform(20, 70), 0))
    return solid - cutter.translate(
        (random.choice([-0.5, 0, 0.5]) * width, 0, height / 2)
    )
