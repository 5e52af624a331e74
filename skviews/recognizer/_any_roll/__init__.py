"""Recognition at any roll, from edges alone: blind to the light, and to colour."""

from skviews.recognizer._any_roll.aligner import Alignment, RollAligner

__all__ = ["Alignment", "RollAligner"]
