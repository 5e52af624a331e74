"""Video files, read frame by frame with OpenCV."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2
from numpy.typing import NDArray

VIDEO_SUFFIXES = frozenset(
    ".3gp .avi .m4v .mjpeg .mkv .mov .mp4 .mpeg .mpg .mts .ogv .webm .wmv".split()  # noqa: SIM905
)
#: A header's count of frames may be an estimate. Fewer than this share is damage.
LEAST_SHARE = 0.8


def is_video_name(path: Path) -> bool:
    """Tell whether a file is a video, by its suffix."""
    return path.suffix.lower() in VIDEO_SUFFIXES


def read_frames(path: Path) -> Iterator[tuple[float, NDArray]]:
    """Yield the time in seconds and the upright RGB pixels of each frame."""
    path.open("rb").close()  # OpenCV would not say why a file cannot be opened.
    # FFmpeg and OpenCV would write their own complaints to standard error.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    # An absolute path cannot be taken for a URL.
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    cv2.utils.logging.setLogLevel(level)
    try:
        expected, count = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0
        while (frame := video.read()[1]) is not None:
            count += 1
            seconds = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield seconds, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
    finally:
        video.release()
    if count == 0:
        raise ValueError(f"{path} cannot be read: it is damaged, or is no video.")
    if count < LEAST_SHARE * expected:
        raise ValueError(f"{path} is cut short after {count} of {expected} frames.")
