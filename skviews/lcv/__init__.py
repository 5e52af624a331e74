"""Bayesian linear combination of views (LCV), after Zografos and Buxton (2008).

Equation 1 is `_geometry.transfer_points`, equation 2 is `_pair.blend_views`, and
equation 3 is `_objective.neg_log_posterior`.

Inside this package a point is the complex number x + iy, in pixels from the picture's
centre with y down, so a similarity transform is a product and a sum.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
