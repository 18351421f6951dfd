"""The default strain network's inputs, which training and serving share."""

from functools import partial

import numpy as np

from sonokine.core.arrays import Float32
from sonokine.core.parallel import run_parallel
from sonokine.elastography.backends import get_backend
from sonokine.elastography.coarse_search import SpeckleImage, estimate_cell_displacement, estimate_coarse_displacement
from sonokine.elastography.demodulation import OVERSAMPLING, BandSpectrum, compute_envelope

STRAIN_FLOOR = 1e-4  # the network normalizes strains, and its error output, by the mean absolute strain plus this


def build_network_inputs(first: BandSpectrum, second: BandSpectrum, valid_mask: Float32) -> dict[str, Float32]:
    """Return the inputs for the motion from `first` to `second`, on their backend.

    Args:
        first: The reference frame.
        second: The deformed frame, on the same grid.
        valid_mask: 1 where both frames hold signal, shape (row, column).

    Returns:
        Tensors by ONNX input name:

        - reference: The baseband of `first`, shape (1, 2, row, column).
        - target: The baseband of `second`, OVERSAMPLING times finer along both axes.
        - valid: `valid_mask`, shape (1, 1, row, column).
        - start: The initial displacement in grid steps, shape (1, 2, cell row, cell column).
        - lines_per_column: Shape (1, 1, 1, 1).
    """
    backend = get_backend(first.coefficients)
    valid_mask = backend.convert_array(valid_mask)

    def demodulate_reference() -> tuple[Float32, SpeckleImage]:
        baseband, envelope = _demodulate_frame(first)
        return baseband, SpeckleImage.from_envelope(envelope, valid_mask)

    reference_images, second_images = run_parallel(demodulate_reference, partial(_demodulate_frame, second))
    _, second_envelope = second_images
    reference, first_speckle = reference_images
    coarse_displacement, target_images = run_parallel(
        partial(estimate_coarse_displacement, first_speckle, second_envelope),
        partial(_demodulate_frame, second, OVERSAMPLING),
    )
    target, target_envelope = target_images
    initial_displacement = estimate_cell_displacement(first_speckle, target_envelope, coarse_displacement)
    tensors = {
        "reference": reference[None],
        "target": target[None],
        "valid": valid_mask[None, None],
        "start": initial_displacement[None],
        "lines_per_column": backend.array_module.full((1, 1, 1, 1), first.grid.lines_per_column, np.float32),
    }
    inputs = {name: backend.array_module.ascontiguousarray(values) for name, values in tensors.items()}
    backend.wait_for_results()
    return inputs


def _demodulate_frame(band: BandSpectrum, density: float = 1) -> tuple[Float32, Float32]:
    """Return the baseband and its envelope, at `density` points per grid step."""
    baseband = band.to_baseband(density)
    return baseband, compute_envelope(baseband)
