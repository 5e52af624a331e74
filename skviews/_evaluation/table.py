"""Results as a table of text."""

from typing import Any

from skviews._evaluation.methods import Result
from skviews._evaluation.photos import Share

_ROW = "{:<30}{:>8}{:>13}{:>8}{:>9}{:>13}"
HEADER = _ROW.format("Method", "Error", "Wrong", "Paper", "Fit", "Per picture")


def share_row(share: Share) -> str:
    """Give the line of one measure on photos."""
    counts = f"{share.part}/{share.total}"
    return f"{share.name:<36}{share.part / share.total:>8.1%}{counts:>13}"


def result_row(result: Result) -> str:
    """Give the line of one method, to stand under `HEADER`."""
    paper = result.method.paper_error
    return _ROW.format(
        result.method.name,
        f"{result.wrong.mean():.2%}",
        f"{result.wrong.sum()}/{len(result.wrong)}",
        "-" if paper is None else f"{paper:.1%}",
        f"{result.fit_seconds:.1f} s",
        f"{result.seconds_per_picture * 1000:.2f} ms",
    )


def result_record(result: Result) -> dict[str, Any]:
    """Give the same as `result_row`, for JSON."""
    return {
        "method": result.method.name,
        "error": result.wrong.mean(),
        "wrong": result.wrong.sum(),
        "total": len(result.wrong),
        "paper_error": result.method.paper_error,
        "fit_seconds": result.fit_seconds,
        "seconds_per_picture": result.seconds_per_picture,
    }
