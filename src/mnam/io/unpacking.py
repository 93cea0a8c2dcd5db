"""A file's bytes, decompressed as its suffix says, and measured before they are held in memory."""

import bz2
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from isal import igzip, isal_zlib  # Up to eight times as fast as zlib.

from mnam.errors import InputError
from mnam.io import limits

# isal's stub calls its error an instance.
DAMAGE: tuple[Any, ...] = (OSError, EOFError, lzma.LZMAError, zlib.error, isal_zlib.error, zipfile.BadZipFile)

_BLOCK_BYTES = 2**18
_UNCHECKED_BYTES = 2**29


def unpack(path: Path, binary: tuple[bytes, ...]) -> bytearray:
    """The file's content. Its lines count as rows unless it begins with one of the `binary` signatures."""
    limits.check_bytes(path.stat().st_size)
    raw, size, lines = bytearray(), 0, 0
    is_pipe = not path.is_file()
    for block in _blocks(path):
        if size < _UNCHECKED_BYTES or is_pipe:  # A pipe cannot be read twice.
            raw += block
        size += len(block)
        if not raw.startswith(binary):
            ending = b"\n" if b"\n" in block else b"\r"
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(ending)))
            limits.check_lines(lines)
    if len(raw) < size:
        raw.clear()
        for block in _blocks(path):
            raw += block
    return raw


def _blocks(path: Path) -> Iterator[bytes]:
    size, packed = 0, path.stat().st_size
    with path.open("rb") as file, _unpacked(file, path.suffix.lower()) as stream:
        while block := stream.read(_BLOCK_BYTES):
            limits.check_bytes(size := size + len(block))
            if file.seekable():
                limits.check_growth(size, file.tell(), packed)
            yield block


def _unpacked(file: BinaryIO, suffix: str) -> Any:
    match suffix:
        case ".gz":
            return igzip.open(file)
        case ".bz2":
            return bz2.open(file)
        case ".xz":
            return lzma.open(file)
        case ".zst":
            return pa.input_stream(file, compression="zstd")
        case ".zip":
            archive = zipfile.ZipFile(file)
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            if len(names) != 1:
                raise InputError(f"The archive holds {len(names)} files. Unpack the one that you want.")
            limits.check_bytes(archive.getinfo(names[0]).file_size)
            return archive.open(names[0])
    return file
