"""The RF frames of a request: a pair for strain, or a range for a sequence."""

import math
from dataclasses import replace

import numpy as np

from sonokine.core import limits
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.strain import RfOptions, SequenceOptions, StrainOptions
from sonokine.core.rf import RfFrames
from sonokine.core.uploads import Files, Upload
from sonokine.io.readers.error_handling import set_default_error_field
from sonokine.io.readers.iq_layout import convert_to_complex, get_complex_bytes
from sonokine.io.readers.rf_file import read_rf_file
from sonokine.io.readers.rf_uploads import RfUpload, group_uploads, is_one_recording

RELATIVE_TOLERANCE = 0.005  # between the spacings or the parameters that two files state
VARIABLE_PARAMETERS = {"frame_rate_hz"}  # Scanners may measure these anew for each file.


def read_pair(files: Files, options: StrainOptions) -> RfFrames:
    """Return the pre- and post-compression frames, from the file fields `pre` and `post`, or from `frames`."""
    if set(files) == {"pre", "post"} and is_one_recording(files["pre"] + files["post"]):
        files = {"frames": files["pre"] + files["post"]}  # as in `sonokine strain scan.mhd scan.raw`
    if set(files) == {"frames"}:
        with set_default_error_field("frames"):
            return _convert_iq_frames(_read_pair_from_stack(files["frames"], options))
    if set(files) != {"pre", "post"} or options.pair:
        raise InvalidInputError(
            "Strain needs two frames. Send the files pre and post; or one file, frames, with pair.",
            code="invalid_file_fields",
        )
    pre = _read_single_frame(files, "pre", options.pre_variable, options)
    post = _read_single_frame(files, "post", options.post_variable, options)
    if pre.names == post.names:
        pre = replace(pre, names=[f"{pre.names[0]} (pre)"])
        post = replace(post, names=[f"{post.names[0]} (post)"])
    return _convert_iq_frames(_combine_frames([pre, post], options))


def read_frames(upload: Upload, options: RfOptions) -> RfFrames:
    """Return every frame in `upload`."""
    with set_default_error_field("frames"):
        _, stack = _read_stack([upload], options)
        return _convert_iq_frames(stack)


def read_sequence(uploads: list[Upload], options: SequenceOptions) -> RfFrames:
    """Return the frames of `uploads` that lie in `options.frame_range`; there are at least two."""
    with set_default_error_field("frames"):
        name, stack = _read_stack(uploads, options)
        _check_frame_indices(stack, name, options.frame_range, "frame_range")
        first_index, last_index = options.frame_range or (0, len(stack.frames) - 1)
        if last_index <= first_index:
            raise InvalidInputError(
                f"frame_range={first_index},{last_index} must be the first frame and then a later one, as 10,80.",
                code="invalid_frame_range",
                field="frame_range",
            )
        return _convert_iq_frames(stack.select_frames(list(range(first_index, last_index + 1))))


def _read_stack(
    uploads: list[Upload], options: RfOptions, variables: dict[str, str | None] | None = None
) -> tuple[str, RfFrames]:
    """Return a name for `uploads` in messages, and their frames."""
    sources = group_uploads(uploads)
    if len(sources) == 1:
        return sources[0].upload.name, read_rf_file(sources[0], options, variables)
    name = f"the set of {len(sources)} files"
    single_frames = []
    decoded_bytes = 0
    for source in sources:
        stack = read_rf_file(source, options, variables)
        _check_single_frame(stack, source, "came with other files. Send it alone, or send one frame in each file")
        decoded_bytes += stack.frames[0].nbytes
        limits.check_decoded_size(name, decoded_bytes)
        single_frames.append(stack)
    return name, _combine_frames(single_frames, options)


def _read_pair_from_stack(uploads: list[Upload], options: StrainOptions) -> RfFrames:
    variables = {"pre_variable": options.pre_variable, "post_variable": options.post_variable}
    missing_fields = [field for field, variable in variables.items() if not variable]
    if len(missing_fields) == 1:
        raise InvalidInputError(
            "With frames, give both pre_variable and post_variable, or neither.",
            code="incomplete_variable_pair",
            field=missing_fields[0],
        )
    name, stack = _read_stack(uploads, options, None if missing_fields else variables)
    _check_frame_indices(stack, name, options.pair, "pair")
    if options.pair is None and len(stack.frames) > 2:
        raise InvalidInputError(
            f"{name} holds {len(stack.frames)} frames. Choose two, as pair=0,1, or send it as a sequence.",
            code="ambiguous_pair",
            field="pair",
        )
    return stack.select_frames(list(options.pair or (0, 1)))


def _read_single_frame(files: Files, field: str, variable: str | None, options: StrainOptions) -> RfFrames:
    variables = {f"{field}_variable": variable}
    if options.variable and not variable:
        variables = {"variable": options.variable}
    with set_default_error_field(field):
        sources = group_uploads(files[field])
        if len(sources) > 1:
            raise InvalidInputError(
                f"{field} takes one frame, but has {len(sources)} files. Send them as frames, with pair.",
                code="expected_single_frame",
            )
        stack = read_rf_file(sources[0], options, variables)
        _check_single_frame(stack, sources[0], f"{field} takes one. Send it as frames, with pair")
    return stack


def _check_single_frame(stack: RfFrames, source: RfUpload, remedy: str) -> None:
    frame_count = len(stack.frames)
    if frame_count > 1:
        iq_hint = " If its last axis holds I and Q, give iq_layout=last-axis." if frame_count == 2 else ""
        raise InvalidInputError(
            f"{source.upload.name} holds {frame_count} frames, and {remedy}.{iq_hint}", code="expected_single_frame"
        )


def _combine_frames(single_frames: list[RfFrames], options: RfOptions) -> RfFrames:
    """Join the frames of separate files, which must agree on each parameter that `options` do not override."""
    spaced_frames = [stack for stack in single_frames if stack.spacing_mm]
    for stack in spaced_frames[1:]:
        _check_spacing(spaced_frames[0], stack)
    first_by_parameter: dict[str, RfFrames] = {}
    for stack in single_frames:
        for parameter in stack.metadata:
            first = first_by_parameter.setdefault(parameter, stack)
            if parameter not in VARIABLE_PARAMETERS and getattr(options, parameter, None) is None:
                _check_parameter(first, stack, parameter)
    return RfFrames(
        frames=[stack.frames[0] for stack in single_frames],
        names=[stack.names[0] for stack in single_frames],
        frame_indices=list(range(len(single_frames))),
        spacing_mm=spaced_frames[0].spacing_mm if spaced_frames else None,
        metadata={parameter: stack.metadata[parameter] for parameter, stack in first_by_parameter.items()},
    )


def _check_spacing(first: RfFrames, second: RfFrames) -> None:
    if not np.allclose(first.spacing_mm or (), second.spacing_mm or (), rtol=RELATIVE_TOLERANCE, atol=0):
        raise InvalidInputError(
            f"The frames do not match: the headers of {first.names[0]} and {second.names[0]} give different "
            "spacings. Send frames of one acquisition.",
            code="spacing_mismatch",
        )


def _check_parameter(first: RfFrames, second: RfFrames, parameter: str) -> None:
    first_value = first.metadata[parameter]
    second_value = second.metadata[parameter]
    if not math.isclose(first_value, second_value, rel_tol=RELATIVE_TOLERANCE):
        raise InvalidInputError(
            f"The frames do not match: {first.names[0]} states {parameter}={first_value:g}, and {second.names[0]} "
            f"states {second_value:g}. Send frames of one acquisition, or give {parameter} to override the files.",
            code="metadata_mismatch",
            field=parameter,
        )


def _convert_iq_frames(stack: RfFrames) -> RfFrames:
    limits.check_decoded_size(f"The IQ from {stack.names[0]} onwards", sum(map(get_complex_bytes, stack.frames)))
    return replace(stack, frames=[convert_to_complex(frame) for frame in stack.frames])


def _check_frame_indices(stack: RfFrames, name: str, indices: tuple[int, int] | None, field: str) -> None:
    """Require at least two frames, and that `indices`, the value of the option `field`, are among them."""
    frame_count = len(stack.frames)
    if frame_count < 2:
        raise InvalidInputError(
            f"{name} holds one frame, and strain needs at least two. Send them as pre and post, or in one stack.",
            code="too_few_frames",
            field="frames",
        )
    if indices and max(indices) >= frame_count:
        raise InvalidInputError(
            f"{field} requests frame {max(indices)}, but {name} has frames 0 to {frame_count - 1}.",
            code="frame_index_out_of_range",
            field=field,
        )
