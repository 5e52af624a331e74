"""Recognition at any roll, from edges alone: blind to the light, and to colour."""

from skviews.recognizer._aligning.aligner import Aligner, Alignment

__all__ = ["Aligner", "Alignment"]
