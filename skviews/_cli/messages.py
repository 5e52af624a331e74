"""What the command says beside its results."""

import sys
import unicodedata
from collections.abc import Sequence

#: A message names so many objects, and counts the rest.
MAX_LISTED = 10


def say(message: str) -> None:
    """Write one line to standard output."""
    print(printable(message))


def complain(message: object, level: str = "error") -> None:
    """Write `message` to standard error, on one line."""
    print(f"skviews: {level}:", *map(printable, str(message).split()), file=sys.stderr)


def shows_progress() -> bool:
    """Tell whether someone is watching, so that progress bars are of use."""
    return sys.stderr.isatty()


def counted(count: int, noun: str) -> str:
    """Give a number with its noun, as "1 mesh" or "2 meshes"."""
    ending = "" if count == 1 else "es" if noun.endswith("sh") else "s"
    return f"{count} {noun}{ending}"


def listed(names: Sequence) -> str:
    """Join the first few names with commas."""
    more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
    return ", ".join(map(str, names[:MAX_LISTED])) + more


def printable(text: str) -> str:
    """Escape the control characters in a name, which a terminal would obey."""
    return "".join(
        repr(char)[1:-1] if unicodedata.category(char) == "Cc" else char
        for char in text
    )
