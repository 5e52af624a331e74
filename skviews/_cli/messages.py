"""What the command says beside its results."""

import sys


def complain(message: object, level: str = "error") -> None:
    """Write `message` to standard error, on one line."""
    print(f"skviews: {level}:", *str(message).split(), file=sys.stderr)


def shows_progress() -> bool:
    """Tell whether someone is watching, so that progress bars are of use."""
    return sys.stderr.isatty()
