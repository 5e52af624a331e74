"""Learn the scan's network and the embedding of templates, by contrast."""

import cv2
import numpy as np
import torch
from scene_data import SIDE, random_mix, vary_tone
from torch.nn import functional
from torch_unet import TorchUNet, optimize

from skviews._rendering.geometry_map import EDGE_SIN, N_CHANNELS, NORMAL_Y
from skviews.detection.clutter import embedding
from skviews.detection.clutter.embedding import N_HARMONICS, N_TERMS, NETWORK, RADIUS
from skviews.detection.clutter.views import photo_channels
from skviews.detection.descriptor import N_RINGS
from skviews.detection.index import roll_phases

F = np.float32
#: The scenes in a batch, their side in pixels, and the other views of each thing.
BATCH, SIZE, N_RIVALS = 8, 128, 6
#: A cell stands for a thing within this many pixels and this log of size, and is no
#: background until these.
NEAR, FAR = (5.8, 0.26), (10, 0.5)
N_HIDDEN = 192
N_SHAPE = N_RINGS * N_CHANNELS


class TemplateWeights:
    """The weights of `embedding.embed`, as a fixed start plus what is learnt.

    Contrast alone is slow to find what two random maps could share. So the templates
    start as their principal components and their mean colour.
    """

    def __init__(self, harmonics):
        n_inputs = harmonics.shape[-1]
        emphasis = np.r_[
            np.tile([3, 2, 2, 1, 0.7, 0.7], N_RINGS), np.tile([1, 1, 1, 0], 4)
        ]
        rows = (harmonics * emphasis).swapaxes(0, 1)
        variances, axes = np.linalg.eigh(rows.conj().mT @ rows / len(harmonics))
        axes = (axes * variances.clip(1e-9)[:, None] ** -0.2)[..., -N_TERMS:]
        axes *= emphasis[:, None]
        direct = np.zeros((n_inputs, 2 * N_TERMS))
        direct[N_SHAPE:, :3] = np.tile(
            np.eye(4, 3) - np.outer([1, 1, 1, 0], [0.2] * 3), (4, 1)
        )
        self.start = {"real": axes.real, "imaginary": axes.imag, "direct": 0.8 * direct}
        spread = np.sqrt((abs(harmonics) ** 2).mean(axis=0))[..., None]
        steps = 0.15 / (spread + 0.3 * spread.mean(axis=1, keepdims=True))
        self.steps = {"real": steps, "imaginary": steps, "direct": steps[0]}
        sizes = (
            n_inputs + N_HARMONICS * N_TERMS,
            N_HIDDEN,
            N_HIDDEN,
            (N_HARMONICS + 1) * N_TERMS,
        )
        for i, name in enumerate(["first", "second", "third"]):
            noise = torch.randn(sizes[i] + 1, sizes[i + 1]).numpy() / sizes[i] ** 0.5
            self.start[name], self.steps[name] = noise * (0.1 if i == 2 else 1), 1
        self.start, self.steps = (
            {name: torch.tensor(np.array(value, F)) for name, value in each.items()}
            for each in (self.start, self.steps)
        )
        self.learnt = {
            k: torch.zeros_like(v, requires_grad=True) for k, v in self.start.items()
        }

    def __call__(self):
        return {k: v + self.steps[k] * self.learnt[k] for k, v in self.start.items()}


def changed(harmonics, mix, is_mirrored):
    """Recolour templates, and perhaps mirror them top to bottom."""
    shape, colors = harmonics[..., :N_SHAPE].copy(), harmonics[..., N_SHAPE:].copy()
    rings = colors.reshape(-1, 4)
    rings[:, :3] = rings[:, :3] @ mix.T
    if is_mirrored:
        shape.reshape(-1, N_CHANNELS)[:, [NORMAL_Y, EDGE_SIN]] *= -1
    both = np.concatenate([shape, colors], axis=-1)
    return both.conj() if is_mirrored else both


def sample(scene, own, mix, is_mirrored, random):
    """Give a part of a scene, its cells' objectness, and each thing's cells."""
    zoom = RADIUS / np.median(own["radius"]) * np.exp(random.normal(0, 0.12))
    if random.random() < 0.08:
        zoom *= random.uniform(1.3, 2.5)
    side = int(SIDE * zoom)
    small = cv2.resize(scene.pixels, (side, side), interpolation=cv2.INTER_AREA)
    turns, zoom = random.integers(4), side / SIDE
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][turns]
    linear = np.array([[cos, -sin], [sin, cos]]) * [1, -1 if is_mirrored else 1]
    slack = abs(side - SIZE) // 2 + 4
    shift = np.rint((SIZE - 1) / 2 - linear.sum(axis=1) * (side - 1) / 2)
    shift += random.integers(-slack, slack + 1, 2)
    pixels = cv2.warpAffine(
        small, np.c_[linear, shift], (SIZE, SIZE), borderValue=embedding.OUTSIDE
    )
    whole, seen = (
        ((own[name] + 0.5) * zoom - 0.5) @ linear.T + shift
        for name in ("centroid", "visible centroid")
    )
    steps = (np.arange(SIZE // NETWORK.stride) + 0.5) * NETWORK.stride - 0.5
    cells = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)
    sizes = np.log(own["radius"] * zoom / RADIUS)
    gaps = np.linalg.norm(cells[:, None] - seen, axis=2)
    is_near, is_beside = (
        (gaps < gap) & (abs(sizes) < size) for gap, size in (NEAR, FAR)
    )
    is_near &= gaps == np.where(is_near, gaps, np.inf).min(axis=1, keepdims=True)
    is_near &= own["visible"] > 0.3
    objectness = np.where(
        is_near.any(axis=1), 1, np.where(is_beside.any(axis=1), -1, 0)
    )
    where, which = np.nonzero(is_near)
    places = np.c_[(whole[which] - cells[where]) / NETWORK.stride, sizes[which]]
    rolls = np.exp(-0.5j * np.pi * turns * np.arange(N_HARMONICS)).astype(np.complex64)
    pixels = vary_tone(cv2.transform(pixels, mix), random)
    return photo_channels(pixels), objectness, where, which, places, rolls


def train_scan(data, n_steps, seed):
    """Yield the weights as they are learnt."""
    torch.manual_seed(seed)
    random, model = np.random.default_rng(seed), TorchUNet(NETWORK)
    weights = TemplateWeights(
        data.bank["harmonics"][:, :4].reshape(-1, *data.bank.dtype["harmonics"].shape)
    )
    phases = torch.from_numpy(roll_phases(N_HARMONICS))
    starts = np.flatnonzero(np.diff(data.instances["scene"])) + 1
    by_scene = np.split(data.instances, starts)

    def batch_losses():
        mix, is_mirrored = random_mix(random), random.random() < 0.5
        rows, n_templates = [], 0
        for number in range(BATCH):
            own = by_scene[random.integers(len(by_scene))]
            scene = data.scenes[own["scene"][0]]
            x, objectness, where, which, places, rolls = sample(
                scene, own, mix, is_mirrored, random
            )
            used, which = np.unique(which, return_inverse=True)
            harmonics = (
                changed(own["harmonics"][used], mix, is_mirrored) * rolls[:, None]
            )
            cells = where + number * len(objectness)
            rows.append(
                (
                    x,
                    objectness,
                    cells,
                    which + n_templates,
                    places,
                    harmonics,
                    own["thing"][used],
                )
            )
            n_templates += len(used)
        inputs, *rest = zip(*rows, strict=True)
        objectness, cells, which, places, harmonics, things = map(np.concatenate, rest)
        chosen = random.permutation(data.bank.shape[1])[:N_RIVALS]
        rivals = data.bank["harmonics"][things[:, None], chosen].reshape(
            -1, *harmonics.shape[1:]
        )
        harmonics = np.concatenate([harmonics, changed(rivals, mix, is_mirrored)])
        templates = embedding.embed(torch.from_numpy(harmonics), weights(), torch)

        out = model(inputs).flatten(0, 2)
        found = out[cells].float()
        queries = functional.normalize(found[:, embedding.EMBEDDING])
        logits = similarities(queries, templates, phases) / embedding.TEMPERATURE
        # A template lies a few degrees off, so a neighbouring roll may fit it better.
        own = logits[np.arange(len(cells))[:, None], [-1, 0, 1], which[:, None]]
        own = (own - torch.tensor([1.0, 0, 1])).logsumexp(1)
        counted, odds = objectness >= 0, out[:, embedding.OBJECTNESS].float() - 3
        truth = torch.from_numpy(objectness[counted].astype(F))
        errors = abs(found[:, 1:4] - torch.from_numpy(places.astype(F)))
        return [
            (logits.flatten(1).logsumexp(1) - own).mean(),
            2 * (1 - (queries * templates.flatten(1)[which].detach()).sum(1)).mean(),
            12 * functional.binary_cross_entropy_with_logits(odds[counted], truth),
            (errors * torch.tensor([2, 2, 4])).mean(),
        ]

    for _ in optimize(
        model, batch_losses, n_steps, weights.learnt.values(), ns_steps=4
    ):
        folded = model.folded()
        folded["head"][-1, embedding.OBJECTNESS] -= 3
        yield folded | {
            name: w.detach().half().numpy() for name, w in weights().items()
        }


def similarities(queries, templates, phases):
    """Give ``(queries, rolls, templates)`` cosines, as `TemplateIndex` does."""
    pairs = queries.reshape(len(queries), N_HARMONICS, N_TERMS, 2).transpose(0, 1)
    turned = torch.stack([-pairs[..., 1], pairs[..., 0]], -1)
    both = torch.stack([pairs, turned]).flatten(3)
    spectra = both @ templates.permute(1, 2, 0)
    return (
        (phases @ spectra.reshape(2 * N_HARMONICS, -1))
        .reshape(len(phases), len(queries), -1)
        .transpose(0, 1)
    )
