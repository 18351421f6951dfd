"""The channel layout of the strain network's motion fields, and the kinematic relations between them.

Fields have shape (batch, 4, row, column). Displacements are in grid steps: carrier periods along depth, and speckle
widths across. A cell is `CELL_SHAPE` grid steps. Channels are slices, so that indexing keeps the channel axis.
"""

import torch
from torch import Tensor

from sonokine.elastography.coarse_search import CELL_SHAPE
from sonokine_training.networks.layers import AXIAL_DIM, LATERAL_DIM, box_filter, compute_derivative, scale_channels

CELL_HEIGHT, CELL_WIDTH = CELL_SHAPE

FIELD_COUNT = 4
AXIAL_DISPLACEMENT = slice(0, 1)
LATERAL_DISPLACEMENT = slice(1, 2)
AXIAL_STRAIN = slice(2, 3)
LATERAL_STRAIN = slice(3, 4)
DISPLACEMENTS = slice(0, 2)
STRAINS = slice(2, 4)

# The components of any two-channel vector map.
AXIAL = slice(0, 1)
LATERAL = slice(1, 2)

# The (rows, columns) of cells over which a displacement is made consistent with its strain.
AXIAL_CONSISTENCY_WINDOW = (5, 1)
LATERAL_CONSISTENCY_WINDOW = (1, 9)


def compute_normal_strains(displacement: Tensor) -> Tensor:
    """Return axial and lateral strain from a displacement on cells, in grid steps. Both have two channels."""
    axial, lateral = displacement.split(1, 1)
    differences = torch.cat([compute_derivative(axial, AXIAL_DIM), compute_derivative(lateral, LATERAL_DIM)], 1)
    return scale_channels(differences, 1 / CELL_HEIGHT, 1 / CELL_WIDTH)


def decouple_lateral_strain(fields: Tensor, poisson_ratio: Tensor) -> Tensor:
    """Replace lateral strain by its deviation from -poisson_ratio × axial strain, which in a phantom is smoother."""
    return fields + scale_channels(poisson_ratio, 0, 0, 0, 1) * fields[:, AXIAL_STRAIN]


def recouple_lateral_strain(decoupled_fields: Tensor, poisson_ratio: Tensor) -> Tensor:
    """Invert `decouple_lateral_strain`."""
    return decouple_lateral_strain(decoupled_fields, -poisson_ratio)


def compute_consistency_correction(displacement: Tensor, strain: Tensor, dim: int) -> Tensor:
    """Return the change to `displacement` that makes it agree with the integral of `strain` over a short window.

    Args:
        displacement: One component on cells, in grid steps, shape (batch, 1, row, column).
        strain: The normal strain of that component, same shape.
        dim: The component's direction: `AXIAL_DIM` or `LATERAL_DIM`.
    """
    cell_size = CELL_HEIGHT if dim == AXIAL_DIM else CELL_WIDTH
    window = AXIAL_CONSISTENCY_WINDOW if dim == AXIAL_DIM else LATERAL_CONSISTENCY_WINDOW
    integrated_strain = (torch.cumsum(strain, dim) - strain / 2) * cell_size
    offset = displacement - integrated_strain
    return box_filter(offset, window) - offset
