"""``skviews rename``."""

from argparse import Namespace

from skviews._cli.editing import edited
from skviews._cli.messages import say
from skviews._evaluation.catalogue import as_labels


def run(arguments: Namespace) -> int:
    """Give an object of a saved model a new name."""
    if not arguments.new.strip():
        raise ValueError("The new name is empty.")
    with edited(arguments.model) as model:
        old, new = as_labels(model, [arguments.old, arguments.new])
        model.rename({old: new})
    say(f"Renamed {old} to {new} in {arguments.model}.")
    return 0
