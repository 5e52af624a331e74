"""``skviews show``."""

from argparse import Namespace
from typing import Any

from skviews._cli import figures
from skviews._cli.messages import counted, listed, say
from skviews._cli.output import Table, print_json
from skviews._evaluation.catalogue import as_labels
from skviews._evaluation.contents import list_contents
from skviews.recognizer import ViewRecognizer


def run(arguments: Namespace) -> int:
    """List the objects of a saved model, and draw them if asked to."""
    model = ViewRecognizer.load(arguments.model)
    records = list_contents(model)
    if arguments.names:
        wanted = model._catalogue.check_present(as_labels(model, arguments.names))
        records = [record for record in records if record["label"] in wanted]
    if arguments.plot:
        figures.check_plot(arguments.plot, len(records), "objects")
    if arguments.json:
        for record in records:
            print_json(record)
    else:
        say(f"{arguments.model}: {_summary(model)}")
        print()
        _print_table(list(map(_cells, records)))
    if arguments.plot:
        labels = [record["label"] for record in records]
        figures.save_catalogue(model, labels, arguments.plot)
    return 0


def _summary(model: ViewRecognizer) -> str:
    parts = [
        counted(len(model.classes_), "object"),
        f"known from a score of {model.threshold_:.2f}",
    ]
    if model.symmetries_:
        parts.append(f"meshes with {model.up} up")
        parts += ["seen from above"] if model.hemisphere == "upper" else []
    if model.max_roll != "auto":
        parts.append(f"turned by up to {model.max_roll:g}°")
    return ", ".join(parts)


def _cells(record: dict[str, Any]) -> dict[str, str]:
    size = record["size"] or []
    return {
        "Object": str(record["label"]),
        "Photos": str(record["photos"]),
        "With viewpoints": str(record["photos_with_viewpoints"] or ""),
        "Rendered views": str(record["rendered_views"] or ""),
        "Mesh size": " x ".join(f"{side:g}" for side in size),
        "Symmetry": record["symmetry"] or "",
        "Looks like": listed(record["looks_like"]) or "-",
    }


def _print_table(rows: list[dict[str, str]]) -> None:
    """Print the columns that have an entry."""
    columns = {title: [row[title] for row in rows] for title in rows[0]}
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    table = Table(columns, right={"Photos", "With viewpoints", "Rendered views"})
    for row in rows:
        table.print_row([row[title] for title in columns])
