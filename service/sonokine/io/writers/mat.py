"""MATLAB's version 5 format, through SciPy."""

import io
from collections.abc import Mapping

from sonokine.core.arrays import Array
from sonokine.io.writers.base import Chunks


def write_mat(variables: Mapping[str, Array | str]) -> Chunks:
    """Encode `variables` without compression. One-dimensional arrays become column vectors."""
    import scipy.io

    file = io.BytesIO()
    scipy.io.savemat(file, variables, oned_as="column")
    return [file.getvalue()]
