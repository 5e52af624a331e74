"""ViewRecognizer from CAD files: real photos, poses, speed and scale.

python benchmarks/meshes.py DATA [lego red poses speed scale]

DATA holds ``lego``, ``lego-red`` and ``chairs``. ``speed`` needs ``".[dino]"``.
"""

import resource
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from scipy.spatial.transform import Rotation
from speed_tools import best_time, header, print_tables, row
from threadpoolctl import threadpool_limits

from skviews import ViewRecognizer
from skviews._evaluation.photos import captures_of, measure_photos
from skviews.datasets import load_meshes, make_part_meshes, render_views, view_sphere
from skviews.datasets._listing import list_images
from skviews.geometry import make_poses

CAMERA = np.array([[700, 0, 330], [0, 700, 235], [0, 0, 1.0]])


def photos_in(folder):
    listed = list_images(folder / "photos")
    return np.array(listed.files), listed.target


def cell(hits):
    return f"{np.mean(hits):.1%} ({np.sum(hits)}/{len(hits)})"


def lego(data):
    """Every other part, in order of name, tuned the method; the rest tuned nothing."""
    model = ViewRecognizer().fit(meshes=data / "lego" / "meshes")
    files, labels = photos_in(data / "lego")
    is_tuning = np.isin(labels, np.unique(labels)[::2])
    halves = [
        measure_photos(model, list(files[half]), labels[half])[0]
        for half in (~is_tuning, is_tuning, slice(None))
    ]
    header("lego", "Parts that tuned nothing", "Tuning parts", "All")
    for shares in zip(*halves, strict=True):
        row(shares[0].name, *(f"{n / of:.1%} ({n}/{of})" for _, n, of in shares))

    captures, before = captures_of(files), model.predict(files) == labels
    is_helped = np.isin(labels, np.unique(labels)[np.arange(len(set(labels))) % 4 < 2])
    first_two = [
        np.unique(captures[labels == name])[:2] for name in set(labels[is_helped])
    ]
    is_given = np.isin(captures, np.concatenate(first_two))
    after = (
        model.partial_fit(files[is_given], labels[is_given]).predict(files) == labels
    )
    header(f"With {is_given.sum()} photos of half the parts", "Before", "After")
    for name, rows in ("Those parts", is_helped & ~is_given), ("Others", ~is_helped):
        row(name, cell(before[rows]), cell(after[rows]))


def red(data):
    meshes = load_meshes(data / "lego-red" / "meshes")
    files, labels = photos_in(data / "lego-red")
    answers = ViewRecognizer().fit(meshes=meshes).recognize(files)
    right, rejected = answers.label == labels, np.zeros(len(files), bool)
    header("lego-red", "Right", "Known, among those", "Rejected without its mesh")
    for name in [*np.unique(labels), "All"]:
        own = (labels == name) | (name == "All")
        if name in meshes:
            others = {key: mesh for key, mesh in meshes.items() if key != name}
            model = ViewRecognizer().fit(meshes=others)
            rejected[own] = ~model.recognize(files[own]).known
        row(
            name,
            cell(right[own]),
            cell(answers.known[own & right]),
            cell(rejected[own]),
        )


def random_poses(mesh, n, random):
    """Place a mesh in any orientation, off-centre, 5 to 8 radii away."""
    rotations = Rotation.random(n, random_state=random).as_matrix()
    centre = mesh.bounds.mean(axis=0)
    radius = np.linalg.norm(mesh.vertices - centre, axis=1).max()
    rays = np.c_[random.uniform(-1, 1, (n, 2)) * [0.2, 0.12], np.ones(n)]
    places = rays * random.uniform(5, 8, (n, 1)) * radius
    return make_poses(rotations, places - rotations @ centre)


def poses(data):
    """The odd-numbered chairs tuned the method. pyrender draws the even ones."""
    meshes, random = load_meshes(data / "chairs"), np.random.default_rng(1)
    model = ViewRecognizer().fit(meshes=meshes)
    meshes = dict(list(meshes.items())[1::2])
    truth = {name: random_poses(mesh, 20, random) for name, mesh in meshes.items()}
    options = {"camera": CAMERA, "size": (480, 640), "color": "tan", "light": (40, 20)}
    views = render_views(meshes, poses=truth, renderer="pyrender", **options)
    answers = model.recognize(views.images, CAMERA, return_pose=True)
    turns = answers.pose[:, :3, :3].mT @ views.poses[:, :3, :3]
    degrees = np.degrees(Rotation.from_matrix(turns).magnitude())
    found, true = answers.pose[:, :3, 3], views.poses[:, :3, 3]
    shares = np.linalg.norm(found - true, axis=1) / np.linalg.norm(true, axis=1)
    header("Chairs", "Right", "Median rotation", "Median translation", "Within 5°")
    errors = f"{np.median(degrees):.2f}°", f"{np.median(shares):.2%}"
    row("", cell(answers.label == views.target), *errors, cell(degrees < 5))


def speed(data):
    import torch
    from speed_peers import network

    files = list(photos_in(data / "lego")[0][::4])
    model = ViewRecognizer().fit(meshes=data / "lego" / "meshes")
    header("Cores", "predict, ms", "recognize, ms", "DINOv2-small, ms", "Ratio")
    for cores in 1, 2:
        torch.set_num_threads(cores)
        with threadpool_limits(cores), torch.inference_mode():
            ours = [
                1000 * best_time(lambda ask=ask: ask(files), 2) / len(files)
                for ask in (model.predict, model.recognize)
            ]
            peer = min(
                1000
                * best_time(lambda n=n: network()(torch.rand(n, 3, 224, 224)), 2)
                / n
                for n in (1, 8)
            )
        row(str(cores), *(f"{ms:.1f}" for ms in (*ours, peer)), f"{peer / ours[0]:.1f}")


def scale(data):
    """Times are CPU time."""
    parts = make_part_meshes(1000, random_state=1)
    name = next(name for name in parts if name.startswith("lever"))
    large = parts[name]
    while len(large.faces) < 1_000_000:
        large = large.subdivide()
    catalogues = {
        "1 part": {name: parts[name]},
        f"The same, of {len(large.faces):,} faces": {name: large},
        "100 parts": dict(list(parts.items())[:100]),
        "1,000 parts": parts,
    }
    ViewRecognizer().fit(meshes=catalogues["1 part"])  # So that nothing compiles later.
    header("Catalogue", "fit, s", "predict, ms", "File, MB", "Peak memory so far, GB")
    for title, meshes in catalogues.items():
        start = process_time()
        model = ViewRecognizer().fit(meshes=meshes)
        seconds = process_time() - start
        shown = [parts[key] for key in list(meshes)[:100:5]]
        sphere = view_sphere(60 // len(shown), "random", "full", random_state=0)
        pictures = render_views(shown, sphere, renderer="software").images
        model.predict(pictures[:1])
        start = process_time()
        model.predict(pictures)
        each = (process_time() - start) / len(pictures)
        with TemporaryDirectory() as folder:
            model.save(Path(folder, "model"))
            size = Path(folder, "model").stat().st_size
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        row(
            title,
            f"{seconds:.1f}",
            f"{1000 * each:.0f}",
            f"{size / 1e6:.1f}",
            f"{peak:.1f}",
        )


if __name__ == "__main__":
    print_tables(__doc__, lego, red, poses, speed, scale)
