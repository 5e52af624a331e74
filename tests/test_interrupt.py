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
