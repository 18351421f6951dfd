"""Structural checks of video containers. FFmpeg reads a truncated file as a shorter clip, and reports no error."""

import struct
from uuid import UUID

import numpy as np

RIFF_SIGNATURE = b"RIFF"
RIFF_CHUNK_HEADER = struct.Struct("<4sI")  # identifier, size
RIFF_LIST_IDS = (RIFF_SIGNATURE, b"LIST")
RIFF_LIST_TYPE_BYTES = 4
RIFF_UNKNOWN_SIZES = (0, 0xFFFFFFFF)  # What a writer that cannot seek leaves in the header of a list.
MAX_RIFF_CHUNK_COUNT = 1_000_000  # Far more than the video and audio chunks of the longest sweep.
MATROSKA_SIGNATURE = b"\x1a\x45\xdf\xa3"
MATROSKA_SEGMENT_ID = b"\x18\x53\x80\x67"
ASF_SIGNATURE = UUID("75B22630-668E-11CF-A6D9-00AA0062CE6C").bytes_le
ASF_OBJECT_HEADER = struct.Struct("<16sQ")  # GUID, size
ASF_DATA_HEADER = struct.Struct("<16xQ16xQ2x")  # the data object's size and packet count
ASF_PACKET_FLAG_BYTES = 4
MP4_FIRST_BOX_TYPES = (b"ftyp", b"moov", b"mdat", b"wide")
MP4_BOX_HEADER_BYTES = 8
MP4_EXTENDED_SIZE_MARKER = 1  # The real size follows the header, as a uint64.
MPEG_PACK_START_CODE = b"\x00\x00\x01\xba"
MPEG_PACKET_HEADER = struct.Struct(">3sBH")  # start code prefix, stream identifier, size
MPEG_START_CODE_PREFIX = b"\x00\x00\x01"
MPEG_MIN_PACKET_ID = 0xBB


def check_container(data: bytes) -> None:
    """Raise ValueError or struct.error if `data` is shorter than its container declares, or has lost a part."""
    if data.startswith(RIFF_SIGNATURE):
        declared_length = _get_riff_length(data)
    elif data.startswith(MATROSKA_SIGNATURE):
        declared_length = _get_matroska_length(data)
    elif data.startswith(ASF_SIGNATURE):
        declared_length = _get_asf_length(data)
    elif data.startswith(MPEG_PACK_START_CODE):
        declared_length = _get_program_stream_length(data)
    elif data.startswith(MP4_FIRST_BOX_TYPES, 4):
        declared_length = _get_mp4_length(data)
    else:
        return  # Elementary and transport streams declare no length.
    if declared_length > len(data):
        raise ValueError("the file is shorter than its container declares")


def _get_riff_length(data: bytes) -> int:
    """Visit every chunk of an AVI file, because FFmpeg skips a damaged range silently."""
    offset = 0
    declared_length = 0
    has_unknown_size = False
    for _ in range(MAX_RIFF_CHUNK_COUNT):
        if offset + RIFF_CHUNK_HEADER.size > len(data):
            break
        chunk_id, chunk_bytes = RIFF_CHUNK_HEADER.unpack_from(data, offset)
        if 0 < declared_length <= offset and not has_unknown_size and chunk_id != RIFF_SIGNATURE:
            break  # Padding after the last RIFF chunk.
        if not chunk_id.replace(b" ", b"").isalnum():
            raise ValueError("a chunk has no valid identifier")
        offset += RIFF_CHUNK_HEADER.size
        is_list = chunk_id in RIFF_LIST_IDS
        if is_list and chunk_bytes in RIFF_UNKNOWN_SIZES:
            has_unknown_size = True
        else:
            declared_length = max(declared_length, offset + chunk_bytes)
        offset += RIFF_LIST_TYPE_BYTES if is_list else chunk_bytes + chunk_bytes % 2
    return declared_length


def _get_matroska_length(data: bytes) -> int:
    # The segment's size is a variable-length integer: its first set bit gives its width, and 7 bits a byte its value.
    size_start = data.index(MATROSKA_SEGMENT_ID) + len(MATROSKA_SEGMENT_ID)
    size_width = 9 - data[size_start].bit_length()
    size_end = size_start + size_width
    marker_bit: int = 2 ** (7 * size_width)
    segment_bytes = int.from_bytes(data[size_start:size_end]) - marker_bit
    is_unknown_size = segment_bytes == marker_bit - 1
    return len(data) if is_unknown_size else size_end + segment_bytes


def _get_asf_length(data: bytes) -> int:
    """Return the end of the data object, which follows the header object, after checking its packets."""
    _, header_bytes = ASF_OBJECT_HEADER.unpack_from(data)
    data_bytes, packet_count = ASF_DATA_HEADER.unpack_from(data, header_bytes)
    if packet_count and header_bytes + data_bytes <= len(data):  # A broadcast file has no count.
        packet_bytes = (data_bytes - ASF_DATA_HEADER.size) // packet_count
        packets = np.frombuffer(data, np.uint8, packet_count * packet_bytes, header_bytes + ASF_DATA_HEADER.size)
        if not packets.reshape(-1, packet_bytes)[:, :ASF_PACKET_FLAG_BYTES].any(axis=1).all():
            raise ValueError("a packet has no flags, and FFmpeg would skip it silently")
    return header_bytes + data_bytes


def _get_program_stream_length(data: bytes) -> int:
    """Return the end of the last packet of an MPEG program stream, which declares no total length."""
    offset = data.rindex(MPEG_PACK_START_CODE) + len(MPEG_PACK_START_CODE)
    offset = data.find(MPEG_START_CODE_PREFIX, offset)
    while 0 <= offset <= len(data) - MPEG_PACKET_HEADER.size:
        prefix, stream_id, packet_bytes = MPEG_PACKET_HEADER.unpack_from(data, offset)
        if prefix != MPEG_START_CODE_PREFIX or stream_id < MPEG_MIN_PACKET_ID:
            break
        offset += MPEG_PACKET_HEADER.size + packet_bytes
    return offset


def _get_mp4_length(data: bytes) -> int:
    offset = 0
    while offset + MP4_BOX_HEADER_BYTES <= len(data):
        [box_bytes] = struct.unpack_from(">I", data, offset)
        if box_bytes == MP4_EXTENDED_SIZE_MARKER:
            [box_bytes] = struct.unpack_from(">Q", data, offset + MP4_BOX_HEADER_BYTES)
        if box_bytes < MP4_BOX_HEADER_BYTES:  # A size of 0 means that the box extends to the end of the file.
            return len(data)
        offset += box_bytes
    return offset
