"""Encoders of frames into each supported file format, by libraries other than sonokine. The benchmarks use them too."""

import io
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import cv2
import h5py
import imagecodecs
import numpy as np
import pydicom
import scipy.io
import SimpleITK
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from support import EXAMPLE_DIRECTORY, encode_npy

RF_STACK = np.random.default_rng(0).integers(-900, 900, (2, 160, 20), np.int16)  # (frame, sample, line)
with np.load(EXAMPLE_DIRECTORY / "sweep.npz") as example:
    SWEEP_FRAMES = example["frames"][:34, :144, :128]
PATIENT_NAME = "Doe^Jane"
FRAME_RATE_HZ = 25
RAS_TO_LPS = np.array([-1.0, -1, 1])  # ITK reports positions in LPS.
FILE_MANAGER_FILES = {"__MACOSX/scan/._frame1.png": b"\0\5", "scan/Thumbs.db": b"x", "scan/.DS_Store": b"x"}


def encode_through_file(extension, save):
    """Return the bytes that `save(path)` writes, for libraries that take only paths."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"file.{extension}")
        save(str(path))
        return path.read_bytes()


def move_frame_axis_last(frames):
    return np.moveaxis(frames, 0, 2)


def convert_to_rgb(frames):
    return np.stack([frames] * 3, axis=-1)


def encode_npz(compressed=False, **arrays):
    file = io.BytesIO()
    save = np.savez_compressed if compressed else np.savez
    save(file, **arrays)
    return file.getvalue()


def encode_image(frame, image_format, **options):
    file = io.BytesIO()
    Image.fromarray(frame).save(file, image_format, **options)
    return file.getvalue()


def encode_tiff(frames):
    return encode_image(frames[0], "TIFF", save_all=True, append_images=map(Image.fromarray, frames[1:]))


def encode_zip(members, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def encode_image_archive(frames, image_format, **options):
    """Zip one image for each frame, in reverse order, with the files that file managers add."""
    images = {
        f"scan/frame{index}.{image_format.lower()}": encode_image(frames[index], image_format, **options)
        for index in reversed(range(len(frames)))
    }
    return encode_zip(images | FILE_MANAGER_FILES)


def _add_inverting_palette(dataset):
    entries = (257 * np.arange(255, -1, -1)).astype("<u2")
    for channel in ("Red", "Green", "Blue"):
        dataset.add_new(f"{channel}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{channel}PaletteColorLookupTableData", "OW", entries.tobytes())


def _set_dicom_pixels(dataset, frames, photometric_interpretation):
    """Store `frames` so that a correct reader recovers the same grey levels."""
    match photometric_interpretation:
        case "MONOCHROME2":
            dataset.set_pixel_data(frames, "MONOCHROME2", 8)
        case "MONOCHROME1":
            dataset.set_pixel_data(255 - frames, "MONOCHROME1", 8)
        case "RGB":
            dataset.set_pixel_data(convert_to_rgb(frames), "RGB", 8)
        case "PALETTE COLOR":
            dataset.set_pixel_data(255 - frames, "PALETTE COLOR", 8)
            _add_inverting_palette(dataset)
        case "YBR_FULL_422":
            dataset.set_pixel_data(frames, "MONOCHROME2", 8)
            dataset.PhotometricInterpretation = "YBR_FULL_422"
            dataset.SamplesPerPixel = 3
            dataset.PlanarConfiguration = 0
            jpegs = [encode_image(frame, "JPEG", quality=98, subsampling=1) for frame in convert_to_rgb(frames)]
            dataset.PixelData = encapsulate(jpegs)


def encode_dicom(frames, photometric_interpretation="MONOCHROME2", transfer_syntax=None, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.UltrasoundMultiFrameImageStorage
    dataset.PatientName = PATIENT_NAME
    dataset.FrameTime = 1000 // FRAME_RATE_HZ
    _set_dicom_pixels(dataset, frames, photometric_interpretation)
    if transfer_syntax == uid.JPEG2000Lossless:
        dataset.PixelData = encapsulate([encode_image(frame, "JPEG2000", no_jp2=True) for frame in frames])
    if transfer_syntax == uid.RLELossless:
        dataset.compress(transfer_syntax)
    elif transfer_syntax:
        dataset.file_meta.TransferSyntaxUID = transfer_syntax
        dataset["PixelData"].is_undefined_length = transfer_syntax.is_compressed
    dataset.update(tags)
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def encode_compressed_dicom(frames, transfer_syntax, streams, **tags):
    """Return a DICOM file of the shape of `frames` whose pixel data is the encoded `streams`."""
    return encode_dicom(frames, transfer_syntax=transfer_syntax, **{"PixelData": encapsulate(streams)} | tags)


def encode_lossless_jpeg_dicom(frames):
    streams = [imagecodecs.jpeg8_encode(frame, lossless=True) for frame in frames]
    return encode_compressed_dicom(frames, uid.JPEGLosslessSV1, streams)


def encode_jpeg_ls_dicom(frames):
    return encode_compressed_dicom(frames, uid.JPEGLSLossless, list(map(imagecodecs.jpegls_encode, frames)))


def encode_slicer_sequence(frames, frame_axis=0):
    """Return a .seq.nrrd of one-slice volumes. `frame_axis`, 0 or 3, is the list's position with the fastest first."""
    directions = ["(0.2,0,0)", "(0,0.3,0)", "(0,0,1)"]
    kinds = ["domain"] * 3
    labels = ['""'] * 3
    for fields, value in ((directions, "none"), (kinds, "list"), (labels, '"time"')):
        fields.insert(frame_axis, value)
    values = np.moveaxis(frames[:, None], 0, 3 - frame_axis)
    lines = [
        "NRRD0005\ntype: uint8\ndimension: 4\nencoding: raw\nspace: right-anterior-superior",
        "sizes: " + " ".join(map(str, values.shape[::-1])),
        "space directions: " + " ".join(directions),
        "kinds: " + " ".join(kinds),
        "labels: " + " ".join(labels),
        f"axis {frame_axis} index type:=numeric",
        f"axis {frame_axis} index values:=" + " ".join(str(index / FRAME_RATE_HZ) for index in range(len(frames))),
    ]
    return "\n".join([*lines, "", ""]).encode() + values.tobytes()


def encode_dicom_series(frames):
    """Zip one DICOM image for each frame, under names that do not sort in frame order."""
    return encode_zip(
        {f"{-index % 7}{index}": encode_dicom(frame, InstanceNumber=index + 1) for index, frame in enumerate(frames)}
    )


def create_dicom_region(box, spacing_cm, spatial_format=1, units=3):
    """Return a tissue region; by default a 2D image in centimetres. `box` is (top, bottom, left, right), inclusive."""
    region = pydicom.Dataset()
    region.RegionSpatialFormat = spatial_format
    region.RegionDataType = 1
    region.RegionLocationMinY0, region.RegionLocationMaxY1, region.RegionLocationMinX0, region.RegionLocationMaxX1 = box
    region.PhysicalUnitsXDirection = units
    region.PhysicalUnitsYDirection = units
    region.PhysicalDeltaY, region.PhysicalDeltaX = spacing_cm
    return region


def encode_video(frames, extension, codec):
    def save_video(path):
        _, row_count, column_count = frames.shape
        writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*codec), FRAME_RATE_HZ, (column_count, row_count))
        for frame in frames:
            writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
        writer.release()

    return encode_through_file(extension, save_video)


def encode_with_itk(frames, extension, compressed=True, spacing=(1, 1, 1), header=None):
    image = SimpleITK.GetImageFromArray(frames)
    image.SetSpacing(spacing)
    for key, value in (header or {}).items():
        image.SetMetaData(key, value)
    return encode_through_file(extension, lambda path: SimpleITK.WriteImage(image, path, compressed))


def encode_mat(compressed=False, **variables):
    file = io.BytesIO()
    scipy.io.savemat(file, variables, do_compression=compressed)
    return file.getvalue()


def create_cell_array(*arrays):
    cells = np.empty(len(arrays), object)
    cells[:] = arrays
    return cells


def encode_hdf5(populate, **options):
    """Return an HDF5 file whose objects `populate(file)` creates."""
    stream = io.BytesIO()
    with h5py.File(stream, "w", **options) as file:
        populate(file)
    return stream.getvalue()


def encode_mat_73(populate):
    header = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"
    return header + encode_hdf5(populate, userblock_size=512)[len(header) :]


def _create_mat_73_cells(pair, file):
    datasets = [file.create_dataset(f"#refs#/{name}", data=frame.T) for name, frame in zip("ab", pair, strict=True)]
    file.create_dataset("scan/rf", data=[[dataset.ref for dataset in datasets]], dtype=h5py.ref_dtype)


# Each encodes an RF pair, shape (2, sample, line).
RF_PAIR_ENCODERS = {
    "npy": encode_npy,
    "npy, column-major": lambda pair: encode_npy(np.asfortranarray(pair)),
    "npz of pre and post": lambda pair: encode_npz(post=pair[1], pre=pair[0], notes=np.array({"a": 1})),
    "compressed npz": lambda pair: encode_npz(compressed=True, rf=pair, time_s=[0, 1]),
    "MAT": lambda pair: encode_mat(Rf=move_frame_axis_last(pair), n=3, note="x"),
    "compressed MAT struct": lambda pair: encode_mat(compressed=True, scan={"probe": {"name": "L7"}, "rf": pair}),
    "MAT cells": lambda pair: encode_mat(rf=create_cell_array(*pair)),
    "MAT, numbered": lambda pair: encode_mat(Im10=pair[1], Im9=pair[0]),
    "MAT 7.3": lambda pair: encode_mat_73(lambda file: file.create_dataset("rf", data=move_frame_axis_last(pair).T)),
    "MAT 7.3 cells in a struct": lambda pair: encode_mat_73(partial(_create_mat_73_cells, pair)),
    "compressed HDF5": lambda pair: encode_hdf5(
        lambda file: file.create_dataset("scan/rf", data=pair, compression="gzip")
    ),
    "MetaImage": partial(encode_with_itk, extension="mha", compressed=False),
    "compressed MetaImage": partial(encode_with_itk, extension="mha"),
    "NRRD": partial(encode_with_itk, extension="nrrd", compressed=False),
    "compressed NRRD": partial(encode_with_itk, extension="nrrd"),
}
# Each encodes uint8 frames, shape (frame, row, column).
SWEEP_ENCODERS = {
    "npy": encode_npy,
    "npy, 0 to 1": lambda frames: encode_npy(frames / 255),
    "npy, RGB": lambda frames: encode_npy(convert_to_rgb(frames)),
    "MAT": lambda frames: encode_mat(cine=move_frame_axis_last(frames)),
    "MAT, frames first": lambda frames: encode_mat(cine=frames),
    "MAT, colour": lambda frames: encode_mat(cine=np.stack([move_frame_axis_last(frames)] * 3, axis=2)),
    "TIFF": encode_tiff,
    "zip of PNG": partial(encode_image_archive, image_format="PNG"),
    "zip of JPEG": partial(encode_image_archive, image_format="JPEG", quality=98),
    "zipped cine": lambda frames: encode_zip({"cine.dcm": encode_dicom(frames)}),
    "DICOM": encode_dicom,
    "DICOM, inverted": partial(encode_dicom, photometric_interpretation="MONOCHROME1"),
    "DICOM, RGB": partial(encode_dicom, photometric_interpretation="RGB"),
    "DICOM, deflated": partial(encode_dicom, transfer_syntax=uid.DeflatedExplicitVRLittleEndian),
    "DICOM, palette in RLE": partial(
        encode_dicom, photometric_interpretation="PALETTE COLOR", transfer_syntax=uid.RLELossless
    ),
    "DICOM, JPEG": partial(
        encode_dicom, photometric_interpretation="YBR_FULL_422", transfer_syntax=uid.JPEGBaseline8Bit
    ),
    "DICOM, JPEG 2000": partial(encode_dicom, transfer_syntax=uid.JPEG2000Lossless),
    "DICOM, JPEG Lossless": encode_lossless_jpeg_dicom,
    "DICOM, JPEG-LS": encode_jpeg_ls_dicom,
    "DICOM series": encode_dicom_series,
    "MP4": partial(encode_video, extension="mp4", codec="mp4v"),
    "AVI": partial(encode_video, extension="avi", codec="MJPG"),
    "WebM": partial(encode_video, extension="webm", codec="VP80"),
    "WMV": partial(encode_video, extension="wmv", codec="WMV2"),
    "MPEG-2": partial(encode_video, extension="mpg", codec="mpg2"),
    "Slicer sequence": encode_slicer_sequence,
    "NRRD": partial(encode_with_itk, extension="nrrd"),
    "NIfTI": partial(encode_with_itk, extension="nii.gz"),
    "MetaImage": partial(encode_with_itk, extension="mha"),
}
