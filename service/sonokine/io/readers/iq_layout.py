"""IQ that is stored as real values.

A frame is first viewed as (row, column, 2), which copies nothing. Only the frames that a job uses become complex.
"""

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.rf_input import IqLayout
from sonokine.io.readers.base import LazyArray, format_shape

# I and Q of one sample are uncorrelated, and neighbouring values of one component seldom are.
MAX_COMPONENT_CORRELATION = 0.1
MIN_NEIGHBOUR_CORRELATION = 0.25
CORRELATION_SIDE = 512  # the correlation is measured in a corner of at most this size


def create_complex_array(in_phase: LazyArray, quadrature: LazyArray) -> LazyArray:
    """Return I + jQ, for two real arrays of one shape."""
    dtype = np.result_type(in_phase.dtype, np.complex64)
    return LazyArray(in_phase.shape, dtype, lambda: _combine_components(in_phase.load(), quadrature.load()))


def merge_last_axis(array: LazyArray) -> LazyArray:
    """Return I + jQ, for a real `array` whose last axis of more than one element holds I and Q."""
    shape = array.squeezed_shape
    dtype = np.result_type(array.dtype, np.complex64)
    return LazyArray(shape[:-1], dtype, lambda: _combine_components(*np.moveaxis(array.load().reshape(shape), -1, 0)))


def convert_to_complex(frame: Array) -> Array:
    """Return I + jQ for a frame of shape (row, column, 2). A 2D frame is returned as it is."""
    return _combine_components(frame[..., 0], frame[..., 1]) if frame.ndim == 3 else frame


def get_complex_bytes(frame: Array) -> int:
    """Return the size of `convert_to_complex(frame)`."""
    return frame.size // 2 * np.result_type(frame.dtype, np.complex64).itemsize if frame.ndim == 3 else frame.nbytes


def view_components(name: str, frame: Array, iq_layout: IqLayout, depth_axis: int) -> Array:
    """Return a 2D `frame` in which I and Q alternate as a view of shape (row, column, 2)."""
    axis = depth_axis if iq_layout == "interleaved" else 1 - depth_axis
    if frame.shape[axis] % 2:
        raise InvalidInputError(
            f"iq_layout={iq_layout} needs an even length along axis {axis}, but {name} is {format_shape(frame.shape)}. "
            "Check iq_layout and depth_axis.",
            code="iq_layout_mismatch",
            field="iq_layout",
        )
    row_count, column_count = frame.shape
    if axis == 1:
        return frame.reshape(row_count, column_count // 2, 2)
    return frame.reshape(row_count // 2, 2, column_count).swapaxes(1, 2)


def infer_depth_axis(name: str, frame: Array, iq_layout: IqLayout) -> int:
    """Return the depth axis of a 2D `frame` in which I and Q alternate: from its values, or else from its shape."""
    corner = frame[:CORRELATION_SIDE, :CORRELATION_SIDE]
    correlations = [_correlate_pairs(corner), _correlate_pairs(corner.T)]
    if min(correlations) < MAX_COMPONENT_CORRELATION and max(correlations) > MIN_NEIGHBOUR_CORRELATION:
        component_axis = int(np.argmin(correlations))
        return component_axis if iq_layout == "interleaved" else 1 - component_axis
    if frame.shape[1] > frame.shape[0]:
        raise InvalidInputError(
            f"{name} is IQ with more columns than rows ({format_shape(frame.shape)}), so its axes are ambiguous. "
            "Give depth_axis.",
            code="ambiguous_depth_axis",
            field="depth_axis",
        )
    return 0


def _correlate_pairs(frame: Array) -> float:
    """Return the magnitude of the correlation between each even row and the next. Only signs count, not gain."""
    with np.errstate(all="ignore"):
        signs = np.sign(frame - np.median(frame))
    return abs(float(np.mean(signs[:-1:2] * signs[1::2])))


def _combine_components(in_phase: Array, quadrature: Array) -> Array:
    values = np.empty(in_phase.shape, np.result_type(in_phase.dtype, np.complex64))
    values.real = in_phase
    values.imag = quadrature
    return values
