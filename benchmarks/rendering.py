"""Time both renderers against a plain loop of pyrender's `render` calls.

    python benchmarks/rendering.py [FOLDER_OF_MESHES]

Each contender runs in a fresh process, held to one core and then to two. Linux only.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
import trimesh

from skviews._core.viewpoints import camera_axes
from skviews.datasets import load_meshes, make_chair_meshes, render_views, view_sphere
from skviews.datasets._rendering.framing import centred_camera, framing_distance

SIZE, FIELD_OF_VIEW = 256, 30
DISTANCE = framing_distance(centred_camera((SIZE, SIZE), FIELD_OF_VIEW), (SIZE, SIZE))
CONTENDERS = ("plain loop", "pyrender", "software")


class PlainLoop:
    """pyrender as its manual uses it: one renderer, and one `render` for each view."""

    renderer = None

    def __call__(self, meshes, viewpoints):
        os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
        import pyrender

        self.renderer = self.renderer or pyrender.OffscreenRenderer(SIZE, SIZE)
        views = []
        for mesh in meshes:
            mesh = mesh.copy().apply_translation(-mesh.bounds.mean(axis=0))
            mesh.apply_scale(1 / np.linalg.norm(mesh.vertices, axis=1).max())
            grey = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
            scene = pyrender.Scene(ambient_light=[0.2] * 3)
            scene.add(pyrender.Mesh.from_trimesh(grey))
            camera = scene.add(pyrender.PerspectiveCamera(np.radians(FIELD_OF_VIEW)))
            scene.add(pyrender.DirectionalLight(), parent_node=camera)
            for axes in camera_axes(viewpoints):
                pose = np.eye(4)
                pose[:3] = np.c_[axes.T, DISTANCE * axes[2]]
                scene.set_pose(camera, pose)
                flags = pyrender.RenderFlags.SKIP_CULL_FACES
                colour, depth = self.renderer.render(scene, flags)
                views.append((colour[..., 0].copy(), depth > 0))
        return views


def workloads(folder):
    """Give each workload's meshes, and its number of views of each."""
    chairs = list(make_chair_meshes(4).values())
    loads = {
        "Boxes": ([trimesh.creation.box([1, 2, 3]), trimesh.creation.box()], 50),
        "Built-in chairs": (chairs, 25),
    }
    if folder:
        loads["Every fourth file"] = list(load_meshes(folder).values())[::4], 16
    loads["Subdivided chairs"] = [c.subdivide(iterations=3) for c in chairs[:2]], 8
    return loads


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def measure(contender, folder):
    """Give the milliseconds of the first call, and of a view of each workload."""
    cores = len(os.sched_getaffinity(0))
    ours = partial(render_views, size=SIZE, renderer=contender, n_jobs=cores)
    render = PlainLoop() if contender == "plain loop" else ours
    first = seconds(render, [trimesh.creation.box()], view_sphere(1))
    times = {"First call, with imports": 1000 * first}
    for name, (meshes, n_views) in workloads(folder).items():
        faces = np.mean([len(mesh.faces) for mesh in meshes])
        total = seconds(render, meshes, view_sphere(n_views))
        times[f"{name}, {faces:,.0f} faces"] = 1000 * total / len(meshes) / n_views
    return times


def measure_apart(contender, folder, cores, **environment):
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    output = subprocess.check_output(
        [sys.executable, __file__, "--measure", contender, folder],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    return json.loads(output)


def main(folder=""):
    with tempfile.TemporaryDirectory() as cache:
        run = partial(measure_apart, folder=folder, NUMBA_CACHE_DIR=cache)
        cold = run("software", cores=1)["First call, with imports"]
        print(f"The first software call ever, which compiles: {cold:.0f} ms\n")
        print("| ms a view | Cores | Plain loop | pyrender | Software |")
        print("|---|---|---|---|---|")
        for cores in (1, 2):
            plain, *ours = (run(contender, cores=cores) for contender in CONTENDERS)
            for row, peer in plain.items():
                cells = [f"{t[row]:.2f} ({peer / t[row]:.1f}x)" for t in ours]
                print(f"| {row} | {cores} | {peer:.1f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(*sys.argv[2:])))
    else:
        main(*sys.argv[1:])
