"""The table of file formats. A file's first bytes select its reader; its name never does."""

import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from sonokine.core.errors import DecodeError
from sonokine.core.uploads import Upload
from sonokine.io.readers.base import FileContents

type Reader = Callable[[str, bytes], FileContents]  # (the file's name for error messages, its bytes)


@dataclass(frozen=True, slots=True, kw_only=True)
class FileFormat:
    """A file format that can be read.

    Attributes:
        description: A noun phrase for error messages and the log.
        signature: A regular expression that matches the start of such a file; "." matches any byte.
        reader_path: The `Reader`, as "module:function" within this package.
        is_bmode_only: Whether the format holds display images, and so never RF.
    """

    description: str
    signature: bytes
    reader_path: str
    is_bmode_only: bool = False

    def import_reader(self) -> Reader:
        """Return the reader. It is imported on first use, so a process loads only the libraries that it needs."""
        return pkgutil.resolve_name(f"{__package__}.{self.reader_path}")


ZIP_FORMAT = FileFormat(
    description="a zip archive or npz file", signature=rb"PK(\x03\x04|\x05\x06)", reader_path="npy:read_npz"
)
NRRD_FORMAT = FileFormat(description="an NRRD file", signature=rb"NRRD000", reader_path="nrrd:read_nrrd")
METAIMAGE_FORMAT = FileFormat(
    description="a MetaImage file",
    signature=rb"\s*(ObjectType|NDims|Comment) *=",
    reader_path="metaimage:read_metaimage",
)
DICOM_FORMAT = FileFormat(
    description="a DICOM file", signature=rb".{128}DICM", reader_path="dicom:read_dicom", is_bmode_only=True
)
# The first match is used.
FILE_FORMATS = (
    FileFormat(description="an npy file", signature=rb"\x93NUMPY", reader_path="npy:read_npy"),
    ZIP_FORMAT,
    DICOM_FORMAT,
    FileFormat(
        description="an HDF5 or MATLAB 7.3 file",
        signature=rb"\x89HDF\r\n|.{512}\x89HDF\r\n|MATLAB 7\.3",
        reader_path="hdf5:read_hdf5",
    ),
    FileFormat(
        description="a MATLAB file",
        signature=rb"MATLAB 5\.0|.{124}(\x00\x01IM|\x01\x00MI)",
        reader_path="mat:read_mat",
    ),
    NRRD_FORMAT,
    METAIMAGE_FORMAT,
    FileFormat(
        description="a NIfTI or gzip file",
        signature=rb"\x1f\x8b\x08|.{344}n\+1\x00|.{4}n\+2\x00",  # gzip, NIfTI-1, NIfTI-2
        reader_path="nifti:read_nifti",
    ),
    FileFormat(
        description="an image file",
        signature=rb"\x89PNG|\xff\xd8\xff|II[*+]\x00|MM\x00[*+]|BM.{4}\x00{4}|GIF8",  # PNG, JPEG, TIFF (two), BMP, GIF
        reader_path="image:read_image",
        is_bmode_only=True,
    ),
    FileFormat(
        description="a video",
        signature=rb"\x00...(ftyp|moov|mdat|wide)|RIFF....AVI |\x1a\x45\xdf\xa3"  # MP4 or MOV, AVI, Matroska or WebM
        rb"|\x30\x26\xb2\x75\x8e\x66\xcf\x11|\x00\x00\x01[\xba\xb3]|(G.{187}){4}G",  # WMV, and three MPEG streams
        reader_path="video:read_video",
        is_bmode_only=True,
    ),
)

CLARIUS_FORMAT = FileFormat(
    description="Clarius raw data",
    signature=rb"\x89LZO\x00\r\n|.\x00{3}(..\x00\x00){3}[\x01\x02\x04]\x00{3}",  # lzop, or five small uint32
    reader_path="clarius:read_clarius",
)
# These scanners write no magic number, so a plausible header identifies their files, and the raw_ options override it.
RF_FILE_FORMATS = (
    *FILE_FORMATS,
    CLARIUS_FORMAT,
    FileFormat(
        description="an Ultrasonix RF file",
        signature=rb"\x10\x00{3}(..\x00\x00){3}\x10\x00{3}",  # type 16, three lengths, 16 bits
        reader_path="ultrasonix:read_ultrasonix",
    ),
)

# For a file that matches no signature: what its extension suggests, and how to convert it.
UNSUPPORTED_FORMAT_HINTS = {
    ".rf": "an RF file that is not Ultrasonix's 16-bit type. Read it with its maker's tools",
    ".rfd": "a Siemens URI file. Read it with the URI offline tools for MATLAB",
    ".raw": "raw binary. Send it with its .mhd or .nhdr, give raw_shape and raw_type, or read it yourself",
    ".lzo": "a compressed Clarius export, which only the strain jobs read. Unpack it with lzop",
    ".tar": "a tar archive, which is read only as a Clarius package of RF or IQ. Unpack it",
    ".yml": "a Clarius sidecar. Send it with its .raw file, or read that yourself",
    ".vrs": "a Verasonics storage file. Load it in the Vantage software, and beamform it to IData and QData",
    ".bin": "raw binary, or a Telemed RF file. Give raw_shape and raw_type, or read it with Telemed's MATLAB tools",
    ".tvd": "a Telemed video. Export it from Echo Wave as DICOM or AVI, or record RF",
    ".vol": "a GE Kretz volume. Export it from 4D View as DICOM, or convert it in 3D Slicer",
    ".mvl": "a Samsung volume. Export it from the scanner as DICOM",
    ".pkl": "a Python pickle, which is never loaded. Load it yourself",
    ".pt": "a torch file, which is pickled and so never loaded. Load it yourself",
}


def detect_format(data: bytes, file_formats: tuple[FileFormat, ...] = FILE_FORMATS) -> FileFormat | None:
    """Return the first of `file_formats` whose signature `data` starts with, or None."""
    for file_format in file_formats:
        if re.match(file_format.signature, data, re.DOTALL):
            return file_format
    return None


def create_unsupported_format_error(upload: Upload) -> DecodeError:
    """Return the most specific error for an upload that matches no signature."""
    if len(upload.data) == 0:
        return DecodeError(f"{upload.name} is empty. Check that it was saved and copied completely.", code="empty_file")
    extension = PurePosixPath(upload.name).suffix.lower()
    if hint := UNSUPPORTED_FORMAT_HINTS.get(extension):
        message = f"{upload.name} looks like {hint}; then save the frames as MAT or npy."
    else:
        message = (
            f"{upload.name} is not in a supported format, whatever its extension. Send npy, npz, MAT, HDF5, MetaImage, "
            "NRRD, NIfTI, DICOM, video or images; or, for raw RF, give raw_shape and raw_type."
        )
    return DecodeError(message, code="unsupported_format")
