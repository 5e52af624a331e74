"""``skviews remove``."""

from argparse import Namespace

from skviews._cli.editing import edited
from skviews._cli.messages import counted, listed, say
from skviews._evaluation.catalogue import as_labels


def run(arguments: Namespace) -> int:
    """Take objects out of a saved model."""
    with edited(arguments.model, arguments.jobs) as model:
        model.remove(as_labels(model, arguments.names))
    left = counted(len(model.classes_), "object")
    say(f"Removed {listed(arguments.names)}. {arguments.model} has {left}.")
    return 0
