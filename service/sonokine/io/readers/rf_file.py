"""Extraction of RF or IQ frames, and their acquisition parameters, from one file."""

import re
from dataclasses import replace

import numpy as np

from sonokine.core import limits
from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.file_names import sort_by_name
from sonokine.core.parameters.rf_input import IqLayout, RfInputOptions
from sonokine.core.rf import RfFrames
from sonokine.io.readers.array_selection import ArrayFile, describe_arrays
from sonokine.io.readers.base import LazyArray, format_shape
from sonokine.io.readers.detection import CLARIUS_FORMAT, RF_FILE_FORMATS, detect_format
from sonokine.io.readers.iq_layout import create_complex_array, infer_depth_axis, merge_last_axis, view_components
from sonokine.io.readers.plus_rf import PlusRfLayout
from sonokine.io.readers.raw import read_raw_binary
from sonokine.io.readers.rf_metadata import read_metadata
from sonokine.io.readers.rf_uploads import RfUpload, is_named_pair
from sonokine.io.readers.uff import extract_beamformed_data

MIN_SAMPLE_COUNT, MIN_LINE_COUNT = limits.MIN_RF_SHAPE
MIN_IQ_SAMPLE_COUNT = 32  # IQ is usually decimated.
# The "I" of I, IData, i_data, scan.I or I{1}.
IN_PHASE_NAME_PATTERN = re.compile(r"(?:^|(?<=[./_]))[Ii](?=[Dd]ata|_|$|\{)")
QUADRATURE_LETTERS = {"I": "Q", "i": "q"}
CHANNEL_DATA_PREFIX = "RcvData"  # Verasonics's name for data that is not beamformed.


def read_rf_file(source: RfUpload, options: RfInputOptions, variables: dict[str, str | None] | None = None) -> RfFrames:
    """Return the frames in `source`. IQ that is stored as real values has the shape (row, column, 2).

    Args:
        source: A file in a supported format, raw binary that `options` describe, or an array.
        options: The raw layout, `iq_layout`, `frame_axis` and `variable`.
        variables: The arrays to read, in order, keyed by the option that names each. A value of None selects the
            file's only RF array. By default `options.variable` is read; or if that is None, the file's only RF array
            or its series of single frames.
    """
    file = _open_rf_file(source, options)
    [variable, *other_variables] = variables.values() if variables else [options.variable]
    if uff_file := extract_beamformed_data(file, variable, options):
        uff_files = [uff_file, *(extract_beamformed_data(file, name, options) or file for name in other_variables)]
        file = uff_file
        selected = [array for group_file in uff_files for array in group_file.numeric_arrays.values()]
    else:
        selected = _select_arrays(file, options, variables)
    limits.check_decoded_size(file.name, sum(array.nbytes for array in selected))

    frames = [frame for array in selected for frame in _load_frames(file, array, options.frame_axis)]
    indices = list(range(len(frames)))
    names = [file.name] if len(frames) == 1 else [f"frame {index} of {file.name}" for index in indices]
    stack = RfFrames(frames, names, indices, file.contents.spacing_mm, read_metadata(file))
    if plus_layout := PlusRfLayout.from_header(file.contents.header):
        stack = _separate_components(stack, plus_layout.iq_layout or options.iq_layout, plus_layout.depth_axis)
        return plus_layout.orient_frames(stack)
    depth_axis = 0 if "depth_axis" in stack.metadata else options.depth_axis  # Readers put a known depth axis first.
    return _separate_components(stack, file.contents.iq_layout or options.iq_layout, depth_axis)


def _open_rf_file(source: RfUpload, options: RfInputOptions) -> ArrayFile:
    upload = source.upload
    if not isinstance(upload.data, bytes):
        return ArrayFile.from_upload(upload)
    file_format = detect_format(upload.data)
    if file_format is None and (options.raw_shape or options.raw_type):
        return ArrayFile(upload.name, "raw binary", read_raw_binary(upload.name, upload.data, options))
    if file_format is not None and file_format.is_bmode_only:
        raise InvalidInputError(
            f"{upload.name} is {file_format.description}, so a B-mode image. "
            "Strain needs beamformed RF or IQ, from the scanner's research export.",
            code="bmode_input",
        )
    file = ArrayFile.from_upload(upload, RF_FILE_FORMATS)
    if source.sidecar and file.format_description == CLARIUS_FORMAT.description:
        from sonokine.io.readers.clarius import apply_sidecar  # imported on first use, as every reader is

        return replace(file, contents=apply_sidecar(file.contents, source.sidecar))
    return file


def _select_arrays(
    file: ArrayFile, options: RfInputOptions, variables: dict[str, str | None] | None
) -> list[LazyArray]:
    arrays = _remove_channel_data(file.name, _merge_iq_arrays(file.numeric_arrays))
    if options.iq_layout == "last-axis":
        arrays = _merge_last_axes(file.name, arrays)
    if variables is not None:
        return [_select_rf_array(file, arrays, variable, field) for field, variable in variables.items()]
    if options.variable is None and (series := _find_frame_series(arrays)):
        return [arrays[name] for name in series]
    return [_select_rf_array(file, arrays, options.variable, "variable")]


def _separate_components(stack: RfFrames, iq_layout: IqLayout | None, depth_axis: int | None) -> RfFrames:
    """Give I and Q a last axis of their own, where they alternate in real frames."""
    if iq_layout in (None, "last-axis") or any(map(np.iscomplexobj, stack.frames)):
        return stack
    if depth_axis is None:
        depth_axis = infer_depth_axis(stack.names[0], stack.frames[0], iq_layout)
    named_frames = zip(stack.names, stack.frames, strict=True)
    return replace(
        stack,
        frames=[view_components(name, frame, iq_layout, depth_axis) for name, frame in named_frames],
        # A header's spacing could be that of the stored lines or of their pairs. sampling_mhz settles it for samples.
        spacing_mm=None if iq_layout == "lines" else stack.spacing_mm,
        metadata=stack.metadata | {"depth_axis": depth_axis},
    )


def _is_rf_candidate(array: LazyArray) -> bool:
    if len(array.squeezed_shape) not in (2, 3):
        return False
    *_, line_count, sample_count = sorted(array.squeezed_shape)
    min_sample_count = MIN_IQ_SAMPLE_COUNT if array.is_complex else MIN_SAMPLE_COUNT
    return line_count >= MIN_LINE_COUNT and sample_count >= min_sample_count


def _select_rf_array(file: ArrayFile, arrays: dict[str, LazyArray], variable: str | None, field: str) -> LazyArray:
    is_packed_iq = any(len(array.squeezed_shape) == 4 and _has_component_axis(array) for array in arrays.values())
    if is_packed_iq and not any(map(_is_rf_candidate, arrays.values())):
        raise InvalidInputError(
            f"{file.name} holds {describe_arrays(arrays)}. If the last axis holds I and Q, give iq_layout=last-axis.",
            code="iq_layout_required",
            field="iq_layout",
        )
    return file.select_array(
        arrays, _is_rf_candidate, content_description="RF", variable=variable, variable_field=field
    )


def _merge_iq_arrays(arrays: dict[str, LazyArray]) -> dict[str, LazyArray]:
    """Replace each pair such as I and Q, or Verasonics's IData and QData, by a complex array under the first name."""
    merged = dict(arrays)
    for name, in_phase in arrays.items():
        quadrature_name = IN_PHASE_NAME_PATTERN.sub(lambda match: QUADRATURE_LETTERS[match[0]], name, count=1)
        if quadrature_name == name or quadrature_name not in merged:
            continue
        if merged[quadrature_name].shape == in_phase.shape and not in_phase.is_complex:
            merged[name] = create_complex_array(in_phase, merged.pop(quadrature_name))
    return merged


def _has_component_axis(array: LazyArray) -> bool:
    return len(array.squeezed_shape) >= 3 and array.squeezed_shape[-1] == 2 and not array.is_complex


def _merge_last_axes(file_name: str, arrays: dict[str, LazyArray]) -> dict[str, LazyArray]:
    """Replace each array whose last axis holds I and Q by a complex one, and drop the other real arrays."""
    merged = {
        name: array if array.is_complex else merge_last_axis(array)
        for name, array in arrays.items()
        if array.is_complex or _has_component_axis(array)
    }
    if not merged:
        raise InvalidInputError(
            f"iq_layout=last-axis needs a last axis of length 2, but {file_name} holds {describe_arrays(arrays)}. "
            "Check iq_layout.",
            code="iq_layout_mismatch",
            field="iq_layout",
        )
    return merged


def _remove_channel_data(file_name: str, arrays: dict[str, LazyArray]) -> dict[str, LazyArray]:
    beamformed = {name: array for name, array in arrays.items() if not name.startswith(CHANNEL_DATA_PREFIX)}
    has_channel_data = len(beamformed) < len(arrays)
    if has_channel_data and not any(map(_is_rf_candidate, beamformed.values())):
        raise InvalidInputError(
            f"{file_name} holds Verasonics channel data (RcvData). Beamform it, and save IData and QData.",
            code="channel_data",
        )
    return beamformed


def _find_frame_series(arrays: dict[str, LazyArray]) -> list[str]:
    """Return, in order, the names of frames saved as separate arrays: pre and post, Im1 and Im2, or cells; or []."""
    candidate_names = (name for name, array in arrays.items() if _is_rf_candidate(array))
    names = sort_by_name(candidate_names, lambda name: name.replace(".", "/"))  # "scan.pre" has no extension
    if len(names) < 2 or any(len(arrays[name].squeezed_shape) != 2 for name in names):
        return []
    if len(names) == 2:
        post_name, pre_name = names  # "post" sorts before "pre", and "after" before "before".
        if is_named_pair(pre_name, post_name):
            return [pre_name, post_name]
    name_templates = {re.sub(r"\d+", "#", name) for name in names}
    return names if len(name_templates) == 1 else []


def _load_frames(file: ArrayFile, array: LazyArray, frame_axis: int | None) -> list[Array]:
    if len(array.squeezed_shape) not in (2, 3) or array.size == 0:
        raise InvalidInputError(
            f"{file.name} has the shape {array.squeezed_shape}. RF is (sample, line), or a stack of such frames.",
            code="invalid_shape",
        )
    values = file.load_array(array)
    if values.ndim == 2:
        return [values]
    if frame_axis is None:
        frame_axis = _infer_frame_axis(file, values.shape)
    return list(np.moveaxis(values, frame_axis, 0))


def _infer_frame_axis(file: ArrayFile, shape: tuple[int, ...]) -> int:
    short_axes = [axis for axis, length in enumerate(shape) if length < MIN_LINE_COUNT]
    if len(short_axes) == 1:
        return short_axes[0]
    if file.contents.frames_first:
        return 0
    # The conventions are (sample, line, frame) in MATLAB, and (frame, sample, line) or (frame, line, sample) in NumPy.
    sample_axis = int(np.argmax(shape))
    frame_axis = 2 if sample_axis == 0 else 0
    [line_axis] = {0, 1, 2} - {sample_axis, frame_axis}
    if shape[frame_axis] >= shape[line_axis]:
        raise InvalidInputError(
            f"{file.name} is {format_shape(shape)}, so its frame axis is ambiguous. Give frame_axis.",
            code="ambiguous_frame_axis",
            field="frame_axis",
        )
    return frame_axis
