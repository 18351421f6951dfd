"""4×4 matrices from an array file, JSON, a PLUS configuration, or numbers in text."""

import json
import re
from contextlib import suppress
from functools import partial

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError, TooLargeError
from sonokine.core.limits import MIB
from sonokine.core.text import decode_text
from sonokine.core.uploads import Files, Upload
from sonokine.io.readers import plus
from sonokine.io.readers.array_selection import ArrayFile
from sonokine.io.readers.base import LazyArray
from sonokine.io.readers.detection import detect_format
from sonokine.io.readers.error_handling import set_default_error_field, translate_decode_errors

MAX_TEXT_BYTES = 8 * MIB
TOKEN_PATTERN = re.compile(r"[^\s,;\[\]\"]+")
DECIMAL_COMMA_PATTERN = re.compile(r"(?<=\d),(?=\d)")
NUMBER_PATTERN = re.compile(r"[-+]?(\d++\.?\d*+|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
DECIMAL_POINT_PATTERN = re.compile(r"\d\.\d")
COMMENT_PATTERN = re.compile(r"\s*(%|#(?![A-Z/0]+[!?]?[,;\t]))")  # MATLAB's and Python's, but not the cell #N/A
MATRIX_SIZE = 16
MAX_HEADING_NUMBER_COUNT = 2  # As in "Scan 2 of 3". A line with more is a row of data with an invalid value.
HOMOGENEOUS_ROW = (0, 0, 0, 1)
HOMOGENEOUS_ROW_TOLERANCE = 1e-4
MAX_MATRIX_ENTRY = 1e6


def read_tracking_files(files: Files) -> tuple[Array | None, Array | None]:
    """Read the file fields `poses` and `image_to_probe`.

    Returns:
        The poses, shape (frame, 4, 4), and the calibration, shape (4, 4). Each is None if its field was not sent.
    """
    poses = _read_optional_field(files, "poses")
    calibrations = _read_optional_field(files, "image_to_probe")
    if calibrations is None:
        return poses, None
    if len(calibrations) == 2 and (scalings := [_is_pixel_scaling(matrix) for matrix in calibrations]).count(True) == 1:
        # TUS-REC's calibration: the scaling from pixels to mm, and the rigid transform from there to the probe.
        scaling_index = scalings.index(True)
        return poses, calibrations[1 - scaling_index] @ calibrations[scaling_index]
    if len(calibrations) != 1:
        raise InvalidInputError(
            f"image_to_probe holds {len(calibrations)} matrices. Give one, or a pixel scaling and a rigid transform.",
            code="invalid_matrix_count",
            field="image_to_probe",
        )
    return poses, calibrations[0]


def read_matrices(upload: Upload, is_calibration: bool = False) -> Array:
    """Return the homogeneous matrices in `upload`, shape (matrix, 4, 4).

    Args:
        upload: An array, an array file or text.
        is_calibration: In a file that holds both a single matrix and a stack, whether to read the single one.
    """
    if isinstance(upload.data, bytes) and detect_format(upload.data) is None:
        values = _parse_text(upload.name, upload.data)
    else:
        file = ArrayFile.from_upload(upload)
        arrays = file.numeric_arrays
        is_preferred = partial(_has_matrix_count, is_single=is_calibration)
        array = file.select_array(
            {name: array for name, array in arrays.items() if is_preferred(array)} or arrays,
            _is_matrix_candidate,
            content_description="poses",
        )
        values = file.load_array(array).real
    return convert_to_matrices(upload.name, values)


def convert_to_matrices(name: str, values: Array) -> Array:
    """Return `values` as validated homogeneous matrices: float64, shape (matrix, 4, 4).

    Args:
        name: The source of `values`, for error messages.
        values: Matrices row by row, in any shape; or MATLAB's (4, 4, matrix). A matrix with NaN marks a frame in
            which tracking failed, and is not validated.
    """
    layouts = []
    if values.size and values.size % MATRIX_SIZE == 0:
        layouts.append(values.reshape(-1, 4, 4))
        if values.ndim == 3 and values.shape[:2] == (4, 4):
            layouts.append(np.moveaxis(values, 2, 0))
    for matrices in layouts:
        if _are_homogeneous(matrices):
            return np.asarray(matrices, float)
    raise InvalidInputError(
        f"{name} must hold 4×4 matrices, row by row, each ending in the row 0 0 0 1.", code="invalid_matrices"
    )


def _read_optional_field(files: Files, field: str) -> Array | None:
    if field not in files:
        return None
    with set_default_error_field(field):
        return read_matrices(files[field][0], is_calibration=field == "image_to_probe")


def _is_matrix_candidate(array: LazyArray) -> bool:
    shape = array.squeezed_shape
    return shape.count(4) >= 2 or shape[1:] == (MATRIX_SIZE,)


def _has_matrix_count(array: LazyArray, is_single: bool) -> bool:
    return _is_matrix_candidate(array) and (array.size == MATRIX_SIZE) == is_single


def _is_pixel_scaling(matrix: Array) -> bool:
    is_diagonal = np.array_equal(matrix, np.diag(matrix.diagonal()))
    return is_diagonal and not np.allclose(np.abs(matrix.diagonal()[:2]), 1)


def _are_homogeneous(matrices: Array) -> bool:
    finite_matrices = matrices[np.isfinite(matrices).all(axis=(1, 2))]
    last_rows = finite_matrices[:, -1]
    is_bounded = bool((np.abs(finite_matrices) < MAX_MATRIX_ENTRY).all())
    return is_bounded and np.allclose(last_rows, HOMOGENEOUS_ROW, atol=HOMOGENEOUS_ROW_TOLERANCE)


def _parse_text(name: str, data: bytes) -> Array:
    if len(data) > MAX_TEXT_BYTES:
        raise TooLargeError(
            f"{name} exceeds the limit of {MAX_TEXT_BYTES // MIB} MiB for poses as text. "
            "Check that it is the right file.",
            code="text_too_large",
        )
    with translate_decode_errors(name, "text"):
        text = decode_text(data).strip()
        if text.startswith("<"):
            return plus.parse_image_to_probe(name, data)
        if text.startswith("{"):  # The JSON reply of the angles job.
            return np.array(json.loads(text)["poses"], float)
    return _parse_numbers(name, text)


def _parse_numbers(name: str, text: str) -> Array:
    """Return the matrices in `text`. Whitespace, commas, semicolons, brackets and quotes separate their numbers."""
    text = text.replace("\N{MINUS SIGN}", "-")
    # Commas are decimal only if they cannot be separators: the constant last rows tell the two apart. Beside decimal
    # commas, a point would group thousands.
    if not DECIMAL_POINT_PATTERN.search(text):
        with suppress(InvalidInputError):
            return _parse_rows(name, text)
        text = DECIMAL_COMMA_PATTERN.sub(".", text)
    return _parse_rows(name, text)


def _parse_rows(name: str, text: str) -> Array:
    """Return the numbers of `text` as (matrix, 4, 4). Comments, and headings between matrices, are skipped."""
    tokens: list[str] = []
    for line_number, line in enumerate(text.splitlines(), 1):
        line_tokens = [] if COMMENT_PATTERN.match(line) else TOKEN_PATTERN.findall(line)
        number_count = sum(bool(NUMBER_PATTERN.fullmatch(token)) for token in line_tokens)
        if number_count == len(line_tokens):
            tokens += line_tokens
        elif number_count > MAX_HEADING_NUMBER_COUNT or len(tokens) % MATRIX_SIZE:
            raise InvalidInputError(
                f"Line {line_number} of {name} has a value that is not a number. Write NaN where tracking failed.",
                code="invalid_matrices",
            )
    if not tokens or len(tokens) % MATRIX_SIZE:
        raise InvalidInputError(
            f"{name} holds {len(tokens)} numbers, and a matrix has 16. "
            "Remove other columns and thousands separators, and fill empty cells with NaN.",
            code="invalid_matrices",
        )
    return convert_to_matrices(name, np.array(tokens, float))
