"""Principal component analysis about the origin, of real or complex rows."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from skviews._core.threads import single_threaded


@single_threaded()  # Beside a busy core, threads slow this a hundredfold.
def principal_axes(rows: NDArray, rank: int) -> NDArray:
    """Give up to `rank` orthonormal columns, the most varying first.

    scikit-learn's `PCA` would centre the rows, and takes no complex numbers.
    """
    adjoint = rows.conj().T
    is_wide = len(rows) < rows.shape[1]
    scatter = rows @ adjoint if is_wide else adjoint @ rows
    variances, axes = linalg.eigh(scatter, driver="evd", check_finite=False)
    kept = np.flatnonzero(variances > 1e-6 * variances[-1])[::-1][:rank]
    axes = axes[:, kept]
    return adjoint @ axes / np.sqrt(variances[kept]) if is_wide else axes
