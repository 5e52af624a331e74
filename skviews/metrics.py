"""Measures of how well viewpoints are recovered."""

from numpy.typing import ArrayLike, NDArray

from skviews._core.viewpoints import angle_between, check_viewpoints

__all__ = ["angular_error"]


def angular_error(true: ArrayLike, predicted: ArrayLike) -> NDArray:
    """Measure the great-circle angle between two lists of viewpoints.

    Parameters
    ----------
    true, predicted : array-like of shape (n, 2) or (n,)
        Azimuth and elevation in degrees, or a turntable's azimuth.

    Returns
    -------
    ndarray of shape (n,)
        Angles in degrees, from 0 to 180.

    Examples
    --------
    >>> from skviews.metrics import angular_error
    >>> angular_error([[350, 0], [0, 90]], [[10, 0], [180, 85]]).round(6)
    array([20.,  5.])
    """
    true = check_viewpoints(true)
    return angle_between(true, check_viewpoints(predicted, len(true)))
