"""The lzop container (.lzo), in which Clarius compresses raw data. lzallright decodes its blocks."""

import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lzallright import LZOCompressor
from zlib_ng import zlib_ng

from sonokine.core import limits

SIGNATURE = b"\x89LZO\x00\r\n\x1a\n"
LONG_HEADER_VERSION = 0x0940  # adds the required version, the level and the high half of the time
MAX_BLOCK_BYTES = 256 * 1024  # The size that lzop writes. It also bounds what a damaged block can expand to.
MAX_BLOCK_COUNT = 4 * limits.MAX_DECODED_BYTES // MAX_BLOCK_BYTES

CHECKSUM_BYTES = 4
DATA_CHECKSUMS: dict[int, Callable[[bytes], int]] = {0x1: zlib_ng.adler32, 0x100: zlib_ng.crc32}  # by header flag
COMPRESSED_CHECKSUM_FLAGS = 0x2 | 0x200
UNSUPPORTED_FLAGS = 0x40 | 0x400 | 0x800  # an extra field, several parts, a filter


class _Block(NamedTuple):
    decoded_bytes: int
    checksums: dict[int, int]  # by header flag
    payload: memoryview


def decompress_lzop(name: str, data: bytes) -> bytes:
    """Return the contents of an lzop file, after checking their declared size."""
    blocks = list(_iterate_blocks(data))
    limits.check_decoded_size(name, sum(block.decoded_bytes for block in blocks))
    output = io.BytesIO()
    for block in blocks:
        output.write(_decode_block(block))
    return output.getvalue()


def _read_integer(file: io.BytesIO, byte_count: int) -> int:
    field = file.read(byte_count)
    if len(field) < byte_count:
        raise ValueError("the file ends before its last block")
    return int.from_bytes(field)


def _read_flags(file: io.BytesIO) -> int:
    """Read past the header, and return its flags."""
    file.seek(len(SIGNATURE))
    is_long = _read_integer(file, 2) >= LONG_HEADER_VERSION
    file.read(6 if is_long else 3)  # versions, method, level
    flags = _read_integer(file, 4)
    if flags & UNSUPPORTED_FLAGS:
        raise ValueError("the header has an unsupported flag")
    file.read(12 if is_long else 8)  # mode, time
    name_bytes = _read_integer(file, 1)
    file.read(name_bytes + CHECKSUM_BYTES)
    return flags


def _iterate_blocks(data: bytes) -> Iterator[_Block]:
    file = io.BytesIO(data)
    flags = _read_flags(file)
    for _ in range(MAX_BLOCK_COUNT):
        decoded_bytes = _read_integer(file, 4)
        if decoded_bytes == 0:
            return
        stored_bytes = _read_integer(file, 4)
        if not stored_bytes <= decoded_bytes <= MAX_BLOCK_BYTES:
            raise ValueError("a block has an invalid size")
        checksums = {flag: _read_integer(file, CHECKSUM_BYTES) for flag in DATA_CHECKSUMS if flags & flag}
        if stored_bytes < decoded_bytes:
            file.read(CHECKSUM_BYTES * (flags & COMPRESSED_CHECKSUM_FLAGS).bit_count())
        start = file.tell()
        end = file.seek(start + stored_bytes)
        yield _Block(decoded_bytes, checksums, memoryview(data)[start:end])
    raise ValueError("the file has too many blocks")


def _decode_block(block: _Block) -> bytes:
    decoded = bytes(block.payload)
    if len(decoded) < block.decoded_bytes:  # A block that would not shrink is stored as it is.
        decoded = LZOCompressor.decompress(decoded, block.decoded_bytes)
    has_checksums = all(DATA_CHECKSUMS[flag](decoded) == checksum for flag, checksum in block.checksums.items())
    if len(decoded) != block.decoded_bytes or not has_checksums:
        raise ValueError("a block does not have its declared size and checksum")
    return decoded
