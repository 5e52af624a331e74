"""Random household things, simulated scenes of them, and their templates."""

from typing import NamedTuple

import cv2
import numpy as np
from manifold3d import CrossSection, Manifold
from scipy.spatial.transform import Rotation
from solids import random_solid, to_shape
from tqdm import trange

from skviews._rendering.patterns import random_pattern
from skviews._rendering.photos import log_uniform, random_color
from skviews._rendering.scenes import Scene, simulate_scene
from skviews._rendering.shapes import Shape, render
from skviews.datasets import make_chair_meshes
from skviews.detection.clutter import embedding, views
from skviews.detection.templates import DISTANCE
from skviews.geometry import make_poses
from skviews.geometry._poses import turn_to_face

F = np.float32
#: How a thing is known, and how often.
KINDS = {"colored mesh": 0.5, "plain mesh": 0.28, "photos": 0.22}
#: The side of a scene, and the random views that are kept of each thing.
SIDE, N_VIEWS = 256, 12
#: A template lies about this many degrees from the true view.
VIEW_ERROR = 5
#: Nothing is learnt of a thing of which less shows.
LEAST_VISIBLE = 0.2


class Thing(NamedTuple):
    """A shape, and one of `KINDS`. A plain mesh has another colour in every scene."""

    shape: Shape
    kind: str

    @property
    def has_colors(self):
        return self.kind != "plain mesh"


class Data(NamedTuple):
    """All that the networks learn from."""

    things: list[Thing]
    scenes: list[Scene]
    #: A record for each thing in each scene; see `measure`.
    instances: np.ndarray
    #: ``(things, N_VIEWS)`` records of a rotation, its harmonics and its place.
    bank: np.ndarray


def random_things(n, random):
    """Give machine parts, figurines, packages and chairs."""
    chairs = make_chair_meshes(n // 10, random_state=random.integers(100, 2**31))
    things = []
    for chair in [*chairs.values(), *[None] * (n - len(chairs))]:
        kind = random.choice(list(KINDS), p=list(KINDS.values()))
        is_printed = kind != "plain mesh" and chair is None and random.random() < 0.6
        if chair is None:
            make = random.choice(
                [random_solid, _figurine, _package], p=[0.4, 0.35, 0.25]
            )
            solid = make(random)
            if is_printed:
                solid = solid.refine_to_length((solid.surface_area() / 1200) ** 0.5)
            mesh = solid.to_mesh()
            shape = to_shape(mesh.vert_properties[:, :3], mesh.tri_verts)
        else:
            shape = to_shape(chair.vertices, chair.faces)
        if kind != "plain mesh":
            shape = shape._replace(colors=_colors(shape, is_printed, random))
        things.append(Thing(shape, kind))
    return things


def random_scene(things, random, size=(SIDE, SIDE), radius=None):
    """Photograph things, whose real colours differ a little from the known ones."""
    radius = radius or log_uniform(random, 29, 44)
    radii = radius * np.exp(random.normal(0, 0.13, len(things)))
    radii[random.random(len(things)) < 0.05] *= 2
    shapes = []
    for shape, kind in things:
        colors = shape.colors
        if kind == "plain mesh":
            colors = colors * random_color(random, 0.5)
        grey = colors.mean(axis=1, keepdims=True)
        colors = (grey + random.uniform(0.7, 1.25) * (colors - grey)).clip(0.02, 1)
        gains = np.exp(random.normal(0, 0.1) + random.normal(0, 0.04, 3))
        colors = gains * colors ** log_uniform(random, 0.8, 1.3)
        shapes.append(shape._replace(colors=colors.clip(0.02, 1).astype(F)))
    scene = simulate_scene(shapes, radii, size, random)
    return scene._replace(owners=scene.owners.astype(np.int8))


def as_photo(view, random):
    """Light a mesh's view at random, and give it as a uint8 crop and its alpha."""
    alpha = view[..., views.ALPHA]
    light = np.array([*random.normal(0, 0.6, 2), -1], F)
    light *= random.uniform(0.3, 0.8) / np.linalg.norm(light)
    lit = view[..., views.NORMAL : views.DEPTH] @ light / (alpha + F(1e-3))
    shade = (lit.clip(0) + F(random.uniform(0.15, 0.5))) ** F(1 / 2.2)
    color = (
        view[..., views.COLOR] / views.COLOR_GAIN + views.MID_GREY * alpha[..., None]
    )
    image = cv2.convertScaleAbs(color * shade.clip(max=1.02)[..., None], alpha=255)
    return image, cv2.convertScaleAbs(alpha, alpha=255)


def harmonics_of(thing, rotation, random):
    """Give a template's harmonics, and its place in radii."""
    harmonics, place = embedding.mesh_harmonics(thing.shape, thing.has_colors, rotation)
    if thing.kind == "photos":
        size = embedding.SIZE
        zoom = 0.46 * size / abs(thing.shape.vertices @ rotation[:2].T).max()
        intrinsics = np.array([zoom * DISTANCE] * 2 + [size / 2] * 2)
        pose = make_poses(rotation, [0, 0, DISTANCE])
        view = views.mesh_view(thing.shape, True, pose, intrinsics, size)[0]
        harmonics = embedding.photo_harmonics(*as_photo(view, random))[0]
    return harmonics, place


def measure(scene, index, shape):
    """Give a thing's centroid and RMS radius, its visible centroid, and that share."""
    pose, focal = scene.poses[index], scene.intrinsics[0]
    middle = pose[:2, 3] / pose[2, 3] * focal + scene.intrinsics[2:]
    half = int(1.3 * focal / pose[2, 3]) + 1
    shifted = scene.intrinsics + np.r_[0, 0, half - middle]
    whole = render(shape, pose, shifted, 2 * half, 2 * half).faces >= 0
    points = np.argwhere(whole)[:, ::-1] + middle - half
    seen = np.argwhere(scene.owners == index)[:, ::-1]
    if min(len(points), len(seen)) < 20:
        return middle, 1, middle, 0
    radius = np.sqrt(points.var(axis=0).sum())
    return points.mean(axis=0), radius, seen.mean(axis=0), len(seen) / len(points)


def make_data(n_things, n_scenes, seed):
    """Simulate the scenes, and describe every thing in them."""
    random = np.random.default_rng(seed)
    things = random_things(n_things, random)
    shape = harmonics_of(things[0], np.eye(3), random)[0].shape
    template = [("harmonics", np.complex64, shape), ("place", F, 3)]
    bank = np.empty((n_things, N_VIEWS), [("rotation", float, (3, 3)), *template])
    for i in trange(n_things, desc="Templates", mininterval=20):
        rotations = Rotation.random(N_VIEWS, random).as_matrix()
        bank[i] = [(r, *harmonics_of(things[i], r, random)) for r in rotations]
    scenes, rows = [], []
    for number in trange(n_scenes, desc="Scenes", mininterval=20):
        chosen = random.integers(n_things, size=random.integers(8, 18))
        scenes.append(scene := random_scene([things[i] for i in chosen], random))
        for index, code in enumerate(chosen):
            pose, thing = scene.poses[index], things[code]
            error = np.radians([*random.normal(0, VIEW_ERROR, 2), 0])
            seen = turn_to_face(pose[:3, 3]) @ pose[:3, :3]
            near = Rotation.from_rotvec(error).as_matrix() @ seen
            truth = measure(scene, index, thing.shape)
            if truth[-1] > LEAST_VISIBLE:
                described = harmonics_of(thing, near, random)
                rows.append((number, index, code, *truth, *described))
    fields = [("scene", int), ("index", int), ("thing", int), ("centroid", F, 2)]
    fields += [("radius", F), ("visible centroid", F, 2), ("visible", F), *template]
    return Data(things, scenes, np.array(rows, fields), bank)


def random_mix(random):
    """Give a matrix that permutes the colour channels, or at times makes them grey."""
    if random.random() < 0.1:
        return np.full((3, 3), 1 / 3, F)
    return np.eye(3, dtype=F)[random.permutation(3)]


def vary_tone(pixels, random):
    """Change the contrast, exposure, white balance and saturation of RGB uint8."""
    levels = np.linspace(0, 1, 256)[:, None]
    black = random.uniform(0, 0.15) * (random.random() < 0.5)
    curves = ((levels - black).clip(0) / (1 - black)) ** log_uniform(random, 0.8, 1.3)
    curves = curves * np.exp(random.normal(0.1, 0.14) + random.normal(0, 0.025, 3))
    saturation = log_uniform(random, 0.75, 1.3)
    pixels = cv2.transform(pixels, saturation * np.eye(3) + (1 - saturation) / 3)
    return cv2.LUT(pixels, (255 * curves.clip(0, 1)).astype(np.uint8)[None])


def _figurine(random):
    """Join a few rounded limbs, as of a toy, a tool or a jug."""
    joints, limbs = [np.zeros(3)], []
    for size in np.sort(random.uniform(0.08, 0.45, random.integers(2, 7)))[::-1]:
        start = joints[random.integers(len(joints))]
        end = start + random.normal(0, 0.33, 3) * [1, 0.5, 1]
        ends = [
            Manifold.sphere(size * random.uniform(0.5, 1.1), 20)
            .scale(random.uniform(0.7, 1.2, 3))
            .translate(each)
            for each in (start, end)
        ]
        limbs.append(Manifold.batch_hull(ends))
        joints.append(end)
    return sum(limbs[1:], limbs[0])


def _package(random):
    """Give a box, a can, a bottle or a bowl."""
    if random.random() < 0.35:
        return Manifold.cube(random.uniform([0.5, 0.15, 0.8], [1, 0.7, 1.4]), True)
    heights = np.r_[0, np.sort(random.uniform(0.3, 1, 4)), 1] * random.uniform(0.5, 3.5)
    widths = np.cumprod(
        np.where(random.random(6) < 0.6, 1, random.uniform(0.4, 1.3, 6))
    )
    outline = [(0, 0), *zip(widths / 2, heights, strict=True), (0, heights[-1])]
    solid = CrossSection([outline]).revolve(28)
    if random.random() < 0.2:
        solid -= solid.scale([0.88, 0.88, 1]).translate([0, 0, 0.1])
    return solid.scale([1, random.choice([1, random.uniform(0.45, 1)]), 1])


def _colors(shape, is_printed, random):
    """Give one colour, a few patches of colour, or a print on each side."""
    centres = shape.vertices[shape.faces].mean(axis=1)
    colors = np.tile(random_color(random, 0.4), (len(centres), 1))
    if is_printed and random.random() < 0.55:
        pattern = random_pattern(96, random.integers(4, 40), random)
        axes = abs(shape.normals).argmax(axis=1)
        across = np.take_along_axis(centres, (axes[:, None] + [1, 2]) % 3, axis=1)
        u, v = (across * 50 + 30 * axes[:, None] + 15 * (shape.normals[:, :2] > 0.7)).T
        colors = pattern[v.astype(int) % 96, u.astype(int) % 96]
    elif is_printed:
        for centre in random.choice(centres, random.integers(1, 5)):
            distances = np.linalg.norm(centres - centre, axis=1)
            colors[distances < log_uniform(random, 0.12, 0.8)] = random_color(
                random, 0.6
            )
    # A scanned mesh has some light baked into its colours.
    baked = 1 + shape.normals @ random.normal(0, random.choice([0.01, 0.08]), 3)
    return (colors * baked[:, None]).clip(0.02, 0.999).astype(F)
