"""Learn the network that compares a synthetic view with a scene."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from scene_data import Thing, as_photo, random_mix, vary_tone
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from torch.nn import functional
from torch_unet import TorchUNet, optimize

from skviews._rendering import edges as columns
from skviews.detection.clutter import comparison, embedding, views
from skviews.detection.clutter.comparison import COARSE, FILL, FINE, NETWORK
from skviews.detection.clutter.views import CELL
from skviews.detection.index import TemplateIndex, quantize, roll_angles
from skviews.geometry import make_poses
from skviews.geometry._poses import turn_to_face
from skviews.pose.gauss_newton import gauss_newton_step

F = np.float32
#: The windows in a batch, by their side, and how often a batch has the fine side.
BATCHES, FINE_SHARE = {COARSE: 24, FINE: 12}, 0.15
#: What new trials show: the right thing, it turned over, a thing like it, or anything
#: anywhere.
SHARES = {"right": 0.62, "turned": 0.12, "similar": 0.16, "anything": 0.1}
#: The errors of a start from the scan: in radians, in RMS radii, and of log distance.
TURN_STD, SHIFT_STD, ZOOM_STD = 0.2, 0.14, 0.09
#: The turns about a shape's own axes that are most easily confused with none.
TURNS = Rotation.from_rotvec(
    np.pi * np.kron([[1], [0.5], [-0.5], [0.3], [-0.3]], np.eye(3))
).as_matrix()
ROLLS = Rotation.from_rotvec(
    np.outer(roll_angles(embedding.N_HARMONICS), [0, 0, 1])
).as_matrix()


@dataclass
class Trial:
    """A thing in a pose, before a camera that faces an instance in a scene."""

    instance: np.void
    #: From that camera's axes to the scene's.
    rotation: np.ndarray
    thing: Thing
    pose: np.ndarray
    #: None if the thing or its pose is wrong.
    truth: np.ndarray | None
    age: int = 0


class Trials:
    """Draws trials, and offers again those that the network has moved."""

    def __init__(self, data, random):
        self.data, self.random, self.waiting = data, random, []
        self.turns = [_unlike_turns(thing.shape) for thing in data.things]
        self.bank = data.bank.ravel()
        rows = _unit_shapes(self.bank["harmonics"])
        self.parts = np.array_split(random.permutation(len(rows)), 5)
        self.indices = [TemplateIndex([quantize(rows[part])]) for part in self.parts]

    def draw(self):
        if self.waiting:
            return self.waiting.pop()
        random, data = self.random, self.data
        instance = data.instances[random.integers(len(data.instances))]
        thing, scene = data.things[instance["thing"]], data.scenes[instance["scene"]]
        pose = scene.poses[instance["index"]]
        rotation = turn_to_face(pose[:3, 3]).T
        truth = make_poses(rotation.T, np.zeros(3)) @ pose
        trial = Trial(instance, rotation, thing, truth.copy(), None)
        kind = random.choice(list(SHARES), p=list(SHARES.values()))
        if kind == "turned" and len(turns := self.turns[instance["thing"]]):
            trial.pose[:3, :3] = truth[:3, :3] @ turns[random.integers(len(turns))]
        elif kind == "similar":
            self._replace_thing(trial, *self._most_similar(instance))
        elif kind == "anything":
            self._replace_thing(trial, random.integers(len(self.bank)), 0)
            trial.pose[:2, 3] += random.normal(0, 0.9, 2)
            trial.pose[2, 3] *= np.exp(random.normal(0.1, 0.3))
        else:
            trial.truth = truth
        size = 1.5 * random.random() ** 1.3 * (1 if trial.truth is not None else 0.6)
        turn = Rotation.from_rotvec(
            size * TURN_STD * random.normal(size=3) * [1, 1, 0.8]
        )
        trial.pose[:3, :3] = turn.as_matrix() @ trial.pose[:3, :3]
        trial.pose[:2, 3] += random.normal(
            0, size * SHIFT_STD * instance["place"][2], 2
        )
        trial.pose[:3, 3] *= np.exp(random.normal(0, size * ZOOM_STD))
        return trial

    def offer_again(self, trial, cells, alpha, points, intrinsics):
        """Follow the network's flow, most often where it was wrongly convinced."""
        odds = np.vdot(cells[..., comparison.RIGHT], alpha) / (alpha.sum() + 1e-6)
        chance = 0.3 if trial.truth is not None else 0.8 * (odds > -1)
        if trial.age < 3 and self.random.random() < chance and alpha.sum() > 4:
            rows, found = comparison.flow_constraints(cells, alpha, points)
            rows[:, columns.POINT :] -= trial.pose[:3, 3]
            gauss_newton_step(rows, found, trial.pose, intrinsics, True, 1.0)
            trial.age += 1
            if trial.pose[2, 3] > 2:
                self.waiting.append(trial)

    def _most_similar(self, instance):
        part = self.random.integers(len(self.parts))
        (query,) = _unit_shapes(instance["harmonics"][None])
        scores = self.indices[part].best_similarities(query)
        # A thing that looks just the same is not wrong.
        is_own = self.parts[part] // self.data.bank.shape[1] == instance["thing"]
        best = np.where(is_own | (scores > 0.95), -1, scores).argmax()
        roll = self.indices[part].similarities(query, np.array([best])).argmax()
        return self.parts[part][best], roll

    def _replace_thing(self, trial, template, roll):
        """Put a template in the instance's place, usually with its mean colour."""
        shape, kind = self.data.things[template // self.data.bank.shape[1]]
        if trial.thing.has_colors and self.random.random() < 0.7:
            shift = trial.thing.shape.colors.mean(axis=0) - shape.colors.mean(axis=0)
            shape = shape._replace(colors=(shape.colors + shift).clip(0.02, 1))
        own, other = trial.instance["place"], self.bank[template]["place"]
        zoom = other[2] / own[2]
        shift = own[:2] * zoom - ROLLS[roll, :2, :2] @ other[:2]
        rotation = ROLLS[roll] @ self.bank[template]["rotation"]
        trial.pose = make_poses(rotation, [*shift, max(trial.pose[2, 3] * zoom, 2.5)])
        trial.thing = Thing(shape, kind)


def example(trial, data, size, random):
    """Give a trial's input, the truth about its cells, and its camera."""
    scene, (shape, kind) = data.scenes[trial.instance["scene"]], trial.thing
    x, y, z = trial.pose[:3, :3] @ shape.vertices[::3].T + trial.pose[:3, 3:]
    rays = np.stack([x, y]) / z
    low, high = rays.min(axis=1), rays.max(axis=1)
    focal = FILL * size / (high - low).max() * random.uniform(0.9, 1.08)
    intrinsics = np.array([focal, focal, *((size - 1) / 2 - focal * (low + high) / 2)])
    view, points = views.mesh_view(
        shape, trial.thing.has_colors, trial.pose, intrinsics, size
    )
    if kind == "photos":
        view = views.photo_view(*as_photo(view, random))
    alpha = views.cell_means(view[..., views.ALPHA].copy())

    warp = (
        _matrix(scene.intrinsics) @ trial.rotation @ np.linalg.inv(_matrix(intrinsics))
    )
    pixels, is_own = _window(scene, trial.instance["index"], warp, size)
    if random.random() < 0.22:
        _occlude(pixels, is_own, data, random)
    mix = random_mix(random)
    pixels[..., :3] = vary_tone(cv2.transform(pixels[..., :3], mix), random)
    view[..., views.COLOR] = view[..., views.COLOR] @ mix.T
    truth = np.zeros((*alpha.shape, 5), F)
    truth[..., 0] = alpha
    if trial.truth is not None:
        motion = trial.truth @ np.linalg.inv(trial.pose)
        moved = points @ motion[:3, :3].T + motion[:3, 3]
        before, after = (
            p[..., :2] / p[..., 2:].clip(0.1) * focal for p in (points, moved)
        )
        truth[..., 1:3] = (after - before) / CELL * (alpha > 0)[..., None]
        places = (after + intrinsics[2:]).astype(F)
        near = cv2.dilate(is_own, np.ones((3, 3), np.uint8))
        truth[..., 3] = cv2.remap(near, places, None, cv2.INTER_NEAREST) > 0
        truth[..., 4] = 1
    return comparison.network_input(pixels, view), truth, (alpha, points, intrinsics)


def losses(out, truth):
    """Give the errors of the flow and its precision, and three cross-entropies."""
    flow, (a, b, c), (visible, right, in_place) = (
        out.float().permute(3, 0, 1, 2).split([2, 3, 3])
    )
    alpha, u, v, shows, is_right = truth.permute(3, 0, 1, 2)
    weights = (2 * alpha).clamp(max=1)
    weights = weights / (weights.sum((1, 2), keepdim=True) + 4) / len(weights)
    du, dv = flow[0] - u, flow[1] - v
    error = (du**2 + dv**2 + 0.02**2).sqrt()
    a, b = a.clamp(-4, 4), b.clamp(-4, 4)
    scaled = ((a.exp() * du + c * dv) ** 2 + (b.exp() * dv) ** 2 + 0.01).sqrt()
    cross = functional.binary_cross_entropy_with_logits
    pooled = (alpha * right).sum((1, 2)) / (alpha.sum((1, 2)) + 1e-3)
    is_placed = shows * torch.exp(-(u**2 + v**2) / 0.5**2)
    return [
        1.5 * (weights * is_right * (0.3 + shows) * error).sum(),
        0.4 * (weights * is_right * (scaled - a - b)).sum(),
        cross(visible, shows, weights * is_right, reduction="sum"),
        cross(pooled, is_right[:, 0, 0])
        + 0.3 * cross(right, is_right, weights, reduction="sum"),
        cross(in_place, is_placed, weights, reduction="sum"),
    ]


def train_comparison(data, n_steps, seed):
    """Yield the weights as they are learnt."""
    torch.manual_seed(seed)
    random, model = np.random.default_rng(seed), TorchUNet(NETWORK)
    trials = Trials(data, random)

    def batch_losses():
        size = FINE if random.random() < FINE_SHARE else COARSE
        batch = [trials.draw() for _ in range(BATCHES[size])]
        examples = [example(trial, data, size, random) for trial in batch]
        inputs, truth, cameras = zip(*examples, strict=True)
        out = model(inputs)
        for trial, cells, camera in zip(
            batch, out.detach().float().contiguous().numpy(), cameras, strict=True
        ):
            trials.offer_again(trial, cells, *camera)
        return losses(out, torch.from_numpy(np.stack(truth)))

    for _ in optimize(model, batch_losses, n_steps, ns_steps=4):
        yield model.folded()


def _matrix(intrinsics):
    fx, fy, cx, cy = intrinsics
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def _window(scene, index, warp, size):
    """Give a window's RGBA, and the instance's visible pixels in it."""
    flags, sides = cv2.WARP_INVERSE_MAP, (size, size)
    opaque = cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2RGBA)
    pixels = cv2.warpPerspective(
        opaque,
        warp,
        sides,
        None,
        flags | cv2.INTER_LINEAR,
        borderValue=embedding.OUTSIDE,
    )
    is_own = (scene.owners == index).view(np.uint8)
    return pixels, cv2.warpPerspective(is_own, warp, sides, None, flags)


def _occlude(pixels, is_own, data, random):
    """Paste a thing from another scene over one side of a window."""
    instance, size = data.instances[random.integers(len(data.instances))], len(pixels)
    angle, zoom = random.uniform(0, 2 * np.pi), random.uniform(0.7, 1.2) * COARSE / size
    place = size * (
        0.5 + random.uniform(0.2, 0.45) * np.array([np.cos(angle), np.sin(angle)])
    )
    warp = _matrix([zoom, zoom, *(instance["visible centroid"] - zoom * place)])
    other, mask = _window(data.scenes[instance["scene"]], instance["index"], warp, size)
    if np.count_nonzero(is_own > mask) > 0.3 * np.count_nonzero(is_own):
        alpha = cv2.GaussianBlur(mask.astype(F), (3, 3), 0.6)
        pixels[:] = cv2.blendLinear(other, pixels, alpha, 1 - alpha)
        is_own[mask > 0] = 0


def _unit_shapes(harmonics):
    """Give harmonics of shape alone, less the part that all things share."""
    rows = (
        harmonics[..., :60]
        * np.minimum(np.arange(embedding.N_HARMONICS) + 0.3, 2)[:, None]
    )
    rows = rows.reshape(*rows.shape[:2], 5, 2, 6).sum(axis=3)[..., [0, 1, 3, 4]]
    rows = np.ascontiguousarray(rows.reshape(*rows.shape[:2], -1), np.complex64)
    return rows / (np.linalg.norm(rows, axis=(1, 2), keepdims=True) + F(1e-9))


def _unlike_turns(shape):
    """Give those of `TURNS` that plainly change a shape or its colours."""
    corners = shape.vertices[shape.faces]
    areas = np.linalg.norm(np.cross(*np.diff(corners, axis=1).swapaxes(0, 1)), axis=1)
    random = np.random.default_rng(0)
    faces = np.searchsorted(
        areas.cumsum() / areas.sum(), random.uniform(0, 0.999, 3000)
    )
    points = np.einsum(
        "ij,ijk->ik", random.dirichlet([1, 1, 1], len(faces)), corners[faces]
    )
    colors = 0.25 * shape.colors[faces]
    turned = np.dstack(
        [points[:100] @ TURNS, np.broadcast_to(colors[:100], (len(TURNS), 100, 3))]
    )
    return TURNS[KDTree(np.c_[points, colors]).query(turned)[0].mean(axis=1) > 0.045]
