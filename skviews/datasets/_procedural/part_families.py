"""The kinds of machine part. Each is drawn lying on the xy plane, in millimetres.

A family's function takes one design, a choice from each list in `FAMILIES`, and gives
its parts by the ending of their names. Every choice changes a proportion or a count,
so no two designs differ in size alone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews.datasets._procedural.extrusion import bolt_circle, extrude, hole
from skviews.datasets._procedural.solids import Solid, circle, join, rounded


def plates(width: int, thickness: int, corner: int, drilled: str) -> dict[str, Solid]:
    """Make two plates, of which the second has one hole more.

    `drilled` numbers the first one's holes on a keypad's 3 x 3 grid, then the extra.
    """
    x, y = 50, width / 2
    outline = _rounded_outline([(x, -y), (x, y), (-x, y), (-x, -y)], corner)
    places = [divmod(int(key) - 1, 3) for key in drilled]
    holes = [hole(34 * (j - 1), (y - 13) * (i - 1), 5) for i, j in places]
    counts = len(holes) - 1, len(holes)
    return {f"{n}holes": extrude(outline, holes[:n], 0, thickness) for n in counts}


def levers(arm: int, crank: int, tab: int, boss: int) -> dict[str, Solid]:
    """Make a cranked lever with a boss and a tab on one face, and its mirror image."""
    corners = [(-14, -14), (arm, -14), (arm, 14), (14, 14), (14, crank), (-14, crank)]
    pivot = hole(0, 0, 6)
    body = extrude(_rounded_outline(corners, 7), [pivot, hole(arm - 14, 0, 5)], 0, 6)
    hub = extrude(circle(11), [pivot], 6, 6 + boss)
    ear = _flap(20, tab, 6, rows=1, columns=1, corner=8).turned("x", 90)
    lever = join(body, hub, ear.moved(0, crank - 2, 6))
    return {"left": lever.mirrored(), "right": lever}


def bracket(
    width: int, height: int, columns: int, rows: int, form: str
) -> dict[str, Solid]:
    """Make a bracket: a plain angle, one with webs at its sides, or a channel."""
    base = _flap(width, 60, 5, rows, columns, corner=8 if form == "angle" else 0)
    wall = _flap(width, height, 5, 1, columns, corner=0 if form == "webbed" else 8)
    wall = wall.turned("x", 90)
    solids = [base, wall]
    if form == "channel":
        solids.append(wall.moved(y=65))
    if form == "webbed":
        web = extrude([(0, 5), (45, 5), (0, 0.8 * height)], [], 0, 3)
        web = web.turned("x", 90).turned("z", 90)
        solids += [web.moved(x=-width / 2), web.moved(x=width / 2 - 3)]
    return {form: join(*solids)}


def gear(teeth: int, thickness: int, windows: int, hub: int) -> dict[str, Solid]:
    """Make a spur gear with a bore, and perhaps a hub and holes to lighten it."""
    module = 100 / (teeth + 2)
    root, pitch, tip = 50 - 2.25 * module, 50 - module, 50
    radii = np.array([root, pitch, tip, tip, pitch, root])
    turns = np.arange(teeth)[:, None] + [-0.32, -0.25, -0.12, 0.12, 0.25, 0.32]
    points = (radii * np.exp(2j * np.pi * turns / teeth)).ravel()
    bore = circle(7)
    holes = [bore, *bolt_circle(windows, (root + 12) / 2, 0.3 * (root - 12))]
    solids = [extrude(np.column_stack([points.real, points.imag]), holes, 0, thickness)]
    if hub:
        solids.append(extrude(circle(12), [bore], thickness, thickness + hub))
    return {f"{teeth}teeth": join(*solids)}


def flange(bolts: int, bore: int, neck: int, thickness: int) -> dict[str, Solid]:
    """Make a pipe flange: a disc with a circle of bolt holes, and a neck."""
    opening = circle(bore, 32)
    disc = extrude(circle(50, 48), [opening, *bolt_circle(bolts, 41, 5)], 0, thickness)
    pipe = extrude(circle(bore + 6, 32), [opening], thickness, thickness + neck)
    return {f"{bolts}bolts": join(disc, pipe)}


def _flap(
    width: float,
    length: float,
    thickness: float,
    rows: int,
    columns: int,
    corner: float,
) -> Solid:
    """Make a drilled sheet that runs along +y, with its far corners rounded."""
    x = width / 2
    path = [(x, 0), (x, length), (-x, length), (-x, 0)]
    holes = [
        hole(width * 0.9 * (column - (columns - 1) / 2) / columns, y, 4)
        for column in range(columns)
        for y in length - 11 - 24 * np.arange(rows)
    ]
    return extrude(rounded(path, corner) if corner else path, holes, 0, thickness)


def _rounded_outline(corners: list[Any], reach: float) -> NDArray:
    return rounded([corners[-1], *corners, corners[0]], reach)[1:-1]


FAMILIES: dict[str, tuple[Callable[..., dict[str, Solid]], dict[str, list[Any]]]] = {
    "plate": (
        plates,
        {
            "width": [52, 64, 78, 94],
            "thickness": [4, 10],
            "corner": [2, 16],
            # No pattern here is another, turned or mirrored, with or without its last.
            "drilled": [
                *("465", "132", "13795", "284", "1672"),
                *("1379462", "1289", "14785", "12346789", "25841"),
            ],
        },
    ),
    "lever": (
        levers,
        {
            "arm": [70, 90, 115, 145],
            "crank": [34, 46, 60],
            "tab": [22, 34, 48],
            "boss": [5, 14, 24, 36],
        },
    ),
    "bracket": (
        bracket,
        {
            "width": [45, 65, 90],
            "height": [30, 48, 75],
            "columns": [1, 2, 3],
            "rows": [1, 2],
            "form": ["angle", "webbed", "channel"],
        },
    ),
    "gear": (
        gear,
        {
            "teeth": [10, 12, 15, 18, 22, 27, 33, 40],
            "thickness": [8, 18],
            "windows": [0, 3, 4, 6],
            "hub": [0, 10, 24],
        },
    ),
    "flange": (
        flange,
        {
            "bolts": [3, 4, 5, 6, 8, 12],
            "bore": [12, 19, 27],
            "neck": [6, 18, 34, 55],
            "thickness": [6, 14],
        },
    ),
}
