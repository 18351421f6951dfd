"""MetaImage sequences, as the PLUS toolkit and 3D Slicer's SlicerIGSIO read them."""

from sonokine.core.arrays import Array
from sonokine.io.writers.base import Chunks, view_bytes


def write_sequence(frames: Array, fields: dict[str, str]) -> Chunks:
    """Encode frames as an uncompressed .mha file.

    Args:
        frames: Grey levels as uint8, shape (frame, row, column).
        fields: Further header fields, such as those of `create_tracking_fields`.
    """
    header = {
        "ObjectType": "Image",
        "NDims": "3",
        "BinaryData": "True",
        "BinaryDataByteOrderMSB": "False",
        "CompressedData": "False",
        "DimSize": " ".join(map(str, frames.shape[::-1])),
        "ElementSpacing": "1 1 1",
        "ElementType": "MET_UCHAR",
        "Kinds": "domain domain list",
        **fields,
        "ElementDataFile": "LOCAL",  # This field ends the header.
    }
    header_text = "".join(f"{key} = {value}\n" for key, value in header.items())
    return [header_text.encode(), view_bytes(frames)]


def create_tracking_fields(pixels_to_mm: Array, time_s: Array) -> dict[str, str]:
    """Return the PLUS header fields that give each frame's pose and time.

    Args:
        pixels_to_mm: Transforms from each frame's (column, row, 0, 1) to the reference's mm, shape (frame, 4, 4).
        time_s: Each frame's time, shape (frame,).
    """
    fields = {"UltrasoundImageOrientation": "MFA", "UltrasoundImageType": "BRIGHTNESS"}
    for index, (transform, timestamp) in enumerate(zip(pixels_to_mm, time_s, strict=True)):
        frame_fields = {
            "ImageToReferenceTransform": " ".join(f"{value:.9g}" for value in transform.ravel().tolist()),
            "ImageToReferenceTransformStatus": "OK",
            "Timestamp": f"{timestamp:.6f}",
            "ImageStatus": "OK",
        }
        fields |= {f"Seq_Frame{index:04d}_{key}": value for key, value in frame_fields.items()}
    return fields
