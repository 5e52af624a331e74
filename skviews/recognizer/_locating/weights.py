"""How much each piece of evidence counts, in log odds that an object is there.

One set serves all catalogues. ``benchmarks/scene_weights.py`` fits it by logistic
regression, with the sign of each weight fixed beforehand.
"""

from collections.abc import Mapping
from typing import Any

ROUGH = {
    "": -16.41,
    "support": 4.01,
    "lost": -10.41,
    "creases": 3.78,
    "squeeze": -15.95,
    "gain": -1.57,
    "offset": -1.74,
    "tint": -1.56,
    "excess roll": -23.68,
    "excess size": -19.43,
    "length": 2.14,
    "small": -4.1,
    "proposal": 10.43,
}
CLOSE = {
    "": -19.88,
    "lost": -3.63,
    "creases": 3.1,
    "squeeze": -33.93,
    "shown lost": -5.38,
    "shown contradicted": -4.43,
    "shown shading": 4.2,
    "leak": -2.42,
    "rough ground": 7.46,
    "bend": -1.46,
    "out of frame": -22.33,
    "offset": -1.22,
    "excess roll": -0.85,
    "excess size": -23.02,
    "length": 2.61,
    "small": -5.41,
}
FINAL = {
    "": -15.03,
    "creases": 3.65,
    "squeeze": -34.52,
    "shown shading": 1.87,
    "rough ground": 2.11,
    "out of frame": -20.39,
    "gain": -1.52,
    "offset": -1.23,
    "excess roll": -5.75,
    "excess size": -28.15,
    "length": 1.0,
    "small": -4.34,
    "all explained": 1.37,
    "all edged": 5.03,
    "all creases": 0.5,
    "visible explained": 0.37,
    "visible ground": -1.3,
    "total explained": 1.1,
    "hidden": 1.99,
    "hollow": -2.14,
}


def weigh(evidence: Mapping[str, Any], weights: Mapping[str, float]) -> Any:
    """Sum the evidence by its weights; the nameless weight is the intercept."""
    return sum(w * (evidence[name] if name else 1) for name, w in weights.items())
