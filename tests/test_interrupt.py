"""Ctrl-C, sent to a real process in the middle of a long job."""

import os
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


HELPED = """
import os, pathlib, signal, time
from skviews._core.parallel import map_items

signal.signal(signal.SIGINT, signal.default_int_handler)
caller = os.getpid()

def work(_):
    if os.getpid() != caller:
        pathlib.Path(f"{os.getpid()}.helper").touch()
        time.sleep(3600)
    time.sleep(0.05)

list(map_items(work, range(10_000), n_jobs=2, holds_gil=True))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_at_a_terminal_stops_a_busy_helper_too(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", HELPED],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            while not (marks := list(tmp_path.glob("*.helper"))):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            os.killpg(process.pid, signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert errors.splitlines()[-1] == b"KeyboardInterrupt"
    assert errors.count(b"Traceback") == 1
    assert list(scratch.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.kill(int(marks[0].stem), 0)
