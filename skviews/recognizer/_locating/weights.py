"""How much each piece of evidence counts, in log odds that an object is there.

One set serves all catalogues. ``benchmarks/scene_weights.py`` fits it by logistic
regression, with the sign of each weight fixed beforehand.

The measures are defined in ``aligning/evidence.py``, ``verifying/comparison.py`` and
`Light.strangeness`.
"""

from collections.abc import Mapping
from typing import Any

#: For sketches aligned roughly and closely, and for synthesised views.
ROUGH = {
    "intercept": -15.04,
    "lost": -12.42,
    "miscoloured": -5.74,
    "surface": 1.18,
    "creases": 2.47,
    "squeeze": -17.13,
    "gain": -1.9,
    "offset": -1.51,
    "excess roll": -18.72,
    "excess size": -16.73,
    "length": 2.42,
    "small": -4.45,
    "proposal": 8.23,
}
CLOSE = {
    "intercept": -19.97,
    "lost": -5.42,
    "squeeze": -35.34,
    "shown lost": -2.41,
    "shown contradicted": -7.84,
    "shown shading": 4.51,
    "leak": -4.29,
    "bend": -2.28,
    "offset": -1.15,
    "excess roll": -3.03,
    "excess size": -22.89,
    "length": 3.61,
    "small": -3.93,
}
FINAL = {
    "intercept": -18.28,
    "creases": 1.33,
    "squeeze": -22.8,
    "shown contradicted": -1.64,
    "shown shading": 1.12,
    "offset": -1.19,
    "excess roll": -19.42,
    "excess size": -12.17,
    "length": 1.79,
    "small": -3.88,
    "all explained": 1.09,
    "all edged": 4.79,
    "all creases": 1.81,
    "visible ground": -1.53,
    "total explained": 2.63,
    "hidden": 2.64,
    "hollow": -3.73,
}
#: The weight of a change of hue at every stage. It is set and not fitted, as it only
#: matters for objects that differ in nothing else.
TINT = -6.0


def weigh(evidence: Mapping[str, Any], weights: Mapping[str, float]) -> Any:
    """Sum the evidence by its weights, to log odds."""
    values = {"intercept": 1, **evidence}
    total = sum(weight * values[name] for name, weight in weights.items())
    return total + TINT * evidence["tint"]
