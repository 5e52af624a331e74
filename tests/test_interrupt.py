"""Ctrl-C, sent to a real process in the middle of a long job."""

import signal
import subprocess
import sys
import time

import pytest

JOB = """
import signal
import numpy as np
from skviews.datasets import make_chairs, save_images

signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may ignore it.
noise = np.random.default_rng(0).integers(256, size=(512, 512), dtype=np.uint8)
photos = {"images": [noise] * 50_000, "target": ["noise"] * 50_000}
"""
RENDER = "make_chairs(99, 9999, size=64, renderer='software', memmap='a.npy', n_jobs=2)"
SAVE = "save_images(photos, 'photos')"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("call", "files"), [(RENDER, "*.npy"), (SAVE, "*.png")], ids=["render", "save"]
)
def test_ctrl_c_stops_a_job_and_leaves_no_file(call, files, tmp_path):
    command = [sys.executable, "-c", JOB + call]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        try:
            while not any(f.stat().st_size for f in tmp_path.rglob(files)):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert errors.splitlines()[-1] == b"KeyboardInterrupt"
    assert list(tmp_path.iterdir()) == []


IN_OPENCV = """
import pathlib, signal
import cv2, numpy as np
from skviews._core.parallel import map_items

signal.signal(signal.SIGINT, signal.default_int_handler)
picture = np.zeros((500, 500), np.uint8)

def work(_):
    for _ in range(20):
        cv2.medianBlur(picture, 15)
    pathlib.Path("started").touch()

list(map_items(work, range(100_000), n_jobs=2))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_does_not_crash_threads_that_are_inside_opencv(tmp_path):
    command = [sys.executable, "-c", IN_OPENCV]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        try:
            while not (tmp_path / "started").exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert errors.splitlines()[-1] == b"KeyboardInterrupt"
    assert process.returncode == -signal.SIGINT
