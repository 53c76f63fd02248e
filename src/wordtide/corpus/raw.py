"""Files as bytes, and bytes as text."""

import gzip
import io
import sys
import zipfile
import zlib
from pathlib import Path

from wordtide.errors import InputError

# Real text packs about 4 to 1, and very repetitive logs 50 to 1.
LARGEST_EXPANSION = 200
ALWAYS_UNPACKED = 200_000_000  # bytes
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "cp932", "gb18030", "cp949", "big5hkscs"),
]


def read_bytes(path: Path, name: str) -> bytes:
    """The bytes of a file, or of standard input for "-", unpacked if they are gzip."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
        if not data.startswith(b"\x1f\x8b"):
            return data
        unpacked = io.BytesIO()
        with gzip.open(io.BytesIO(data)) as file:
            while block := file.read(1 << 24):
                unpacked.write(block)
                _check_expansion(len(data), unpacked.tell(), name)
        return unpacked.getvalue()
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {name}: {reason}.") from error


def open_archive(data: bytes, name: str) -> zipfile.ZipFile:
    """Open an Office file, which is a zip archive, if it unpacks to a sane size."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile as error:
        raise InputError(f"{name} is damaged, or is not what its extension says.") from error
    _check_expansion(len(data), sum(member.file_size for member in archive.infolist()), name)
    return archive


def _check_expansion(packed: int, unpacked: int, name: str) -> None:
    if unpacked > max(ALWAYS_UNPACKED, LARGEST_EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to more than {LARGEST_EXPANSION} times its size, which is the limit. "
            "If it is real data, unpack it first."
        )


def detect_encoding(data: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(
        data, max_bytes=max(len(data), 1), include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    if encoding is None:
        raise InputError(f"{name} is not a text file. If it is, name its encoding with --encoding.")
    return encoding


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Text from bytes, in the encoding given or else the one that chardet finds."""
    encoding = encoding or detect_encoding(data, name)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"--encoding {encoding!r} is not an encoding. Try utf-8.") from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name} is not valid {encoding} at line {line:,}. Name its encoding with --encoding."
        ) from error
