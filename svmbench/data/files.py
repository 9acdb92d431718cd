"""Opening a file. Its content, not its extension, says which format it is in."""

import bz2
import gzip
import io
import lzma
import math
import os
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from charset_normalizer import from_bytes

from svmbench.data.delimited import read_delimited
from svmbench.data.excel import read_excel
from svmbench.data.libsvm import IndexedRows, is_libsvm, read_libsvm
from svmbench.data.limits import MEMORY_PER_FILE_BYTE, check_memory
from svmbench.data.table import Table
from svmbench.data.typed import read_arff, read_parquet
from svmbench.errors import UserError, suggestion

# Left to choose among all encodings, the library garbles small Western tables.
ENCODINGS = ["utf_16", "cp1252", "cp950", "gb18030"]
ENCODING_NAMES = {"utf_16": "UTF-16", "cp950": "Big5", "gb18030": "GB18030"}
DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ARFF_START = re.compile(rb"(\s*+%.*+)*+\s*+@relation", re.IGNORECASE)


def read_file(path: str, encoding: str | None, expected: Sequence[str], like: str | None = None) -> Table | IndexedRows:
    """The columns named in `expected` identify the header and a workbook's sheet, and keep their text.

    `like` is the training file's encoding, which holds unless this file is in UTF-8 or UTF-16.
    """
    file = Path(os.path.expanduser(path))
    data = _content(file)
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        table = read_parquet(file.name, data)
    elif data.startswith(WORKBOOK_STARTS):
        table = read_excel(file.name, data, expected)
    else:
        data, codec = _as_utf8(file.name, data, encoding, ["utf_16", like] if like else ENCODINGS)
        encoding = ENCODING_NAMES.get(codec, codec)
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if is_libsvm(data):
            return read_libsvm(file.name, data, encoding)
        if ARFF_START.match(data):
            table = read_arff(file.name, data, encoding)
        else:
            table = read_delimited(file.name, data, encoding, expected)
        table = replace(table, encoding=None if codec.lower().startswith("utf") else codec)
    if not len(table):
        raise UserError(f"{file.name} has no rows of data. It needs a row of column names and rows below it.")
    return table


def _content(file: Path) -> bytes:
    try:
        check_memory(file.name, MEMORY_PER_FILE_BYTE * file.stat().st_size)
        data = file.read_bytes()
    except FileNotFoundError as error:
        nearest = suggestion(file.name, (other.name for other in file.parent.glob("*")))
        raise UserError(f"There is no file {file}.{nearest}") from error
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}. Name a file that you can open.") from error
    for start, decompress in DECOMPRESSORS.items():
        if data.startswith(start):
            return _unpacked(file.name, decompress(io.BytesIO(data)))
    return data


def _unpacked(source: str, stream: io.BufferedIOBase) -> bytes:
    unpacked = io.BytesIO()
    try:
        while block := stream.read(2**24):
            unpacked.write(block)
            check_memory(source, (MEMORY_PER_FILE_BYTE - 1) * unpacked.tell())
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise UserError(f"{source} cannot be unpacked ({error}). Download or compress it again.") from error
    return unpacked.getvalue()


def _as_utf8(source: str, data: bytes, encoding: str | None, candidates: list[str]) -> tuple[bytes, str]:
    """The text in UTF-8, and the name of the encoding that it was in."""
    cure = "Save it as UTF-8 CSV, or name its encoding, such as dataset.encoding=cp1250."
    if encoding is None:
        # A table of figures looks like noise to the library, so it is not asked about valid UTF-8 (it took
        # minus signs for cp1252), and it may rank the other encodings but not reject them.
        if _is_utf8(data):
            return data.removeprefix(BOM_UTF8), "UTF-8"
        best = from_bytes(data, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False).best()
        if best is None:
            raise UserError(f"{source} is not text in a usual encoding, a workbook or Parquet. {cure}")
        encoding = best.encoding
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except (UnicodeError, LookupError) as error:
        raise UserError(f"{source} cannot be read as {encoding}: {error}. {cure}") from error


def _is_utf8(data: bytes) -> bool:
    """Arrow checks the bytes where they lie. Decoding them would copy the file."""
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
