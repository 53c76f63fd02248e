"""Stream the records of SNAP's Amazon reviews (McAuley and Leskovec 2013), plain or gzip."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

import polars as pl

from wordtide.corpus.table import LARGEST_DOCUMENT
from wordtide.errors import InputError
from wordtide.progress import step

BLOCK = 16_000_000  # characters
_START = "product/productId:"
_FIELDS = ("score", "time", "summary", "text")


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    error = cast(UnicodeDecodeError, error)
    return error.object[error.start : error.end].decode("latin-1"), error.end


# SNAP's file is ASCII but for stray Latin-1 bytes, too few and far between to be detected.
codecs.register_error("wordtide-latin-1", _as_latin_1)


def is_snap(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = _unpacked(file).read(200)
    except (OSError, EOFError, ValueError, zlib.error):
        return False  # the table reader says what is wrong with it
    return (
        head.replace(b"\0", b"")
        .lstrip(b"\xef\xbb\xbf\xfe\xff \r\n")
        .startswith(f"{_START} ".encode())
    )


def read_records(path: Path, encoding: str | None) -> Iterator[pl.DataFrame]:
    """Blocks of whole records: `id`, the record's number from one, and `record`, its lines."""
    count, rest = 0, ""
    for block in _blocks(path, encoding):
        if not count and not rest:
            block = block.lstrip("\ufeff \n")
            if not block.startswith(_START):
                raise InputError(f"{path.name} is not UTF-8. Name its encoding with --encoding.")
        *records, rest = (rest + block).split(f"\n{_START}")
        if len(rest) > LARGEST_DOCUMENT:
            raise InputError(
                f"Record {count + len(records) + 1:,} of {path.name} is over the limit of "
                f"{LARGEST_DOCUMENT // 1_000_000} MB."
            )
        if records:
            yield _numbered(records, count)
        count += len(records)
    yield _numbered([rest], count)


def parse_records(records: pl.DataFrame) -> pl.DataFrame:
    """The columns id, date, stars, summary and text, with nulls where a record is damaged.

    Fields are found by their names and not by line, since some profile names run over two lines.
    """
    rest, fields = records["record"], []
    for name in _FIELDS:
        before, rest = rest.str.splitn(f"\nreview/{name}:", 2).struct.unnest()
        fields.append(before)
    score, time, summary, text = (field.str.strip_chars() for field in (*fields[1:], rest))
    stars, seconds = score.cast(pl.Float64, strict=False), time.cast(pl.Int64, strict=False)
    return pl.select(
        id=records["id"],
        date=pl.when(seconds.is_between(0, 2**35)).then(seconds // 86_400).cast(pl.Date),
        stars=pl.when(stars.is_in([1.0, 2.0, 3.0, 4.0, 5.0])).then(stars).cast(pl.Int8),
        summary=summary,
        text=pl.when(~text.str.contains("\nreview/score:", literal=True)).then(text),
    )


def _numbered(records: list[str], before: int) -> pl.DataFrame:
    frame = pl.DataFrame({"record": records})
    return frame.with_columns(id=pl.int_range(before + 1, before + 1 + len(records)))


def _blocks(path: Path, encoding: str | None) -> Iterator[str]:
    errors = "strict" if encoding else "wordtide-latin-1"
    try:
        with path.open("rb") as file, step("Reading reviews", path.stat().st_size) as advance:
            text = io.TextIOWrapper(_unpacked(file), encoding or "utf-8", errors)
            done = 0
            while block := text.read(BLOCK):
                advance(file.tell() - done)
                done = file.tell()
                yield block
    except LookupError as error:
        raise InputError(f"--encoding {encoding!r} is not an encoding. Try utf-8.") from error
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(f"Cannot read {path.name}: {error}.") from error


def _unpacked(file: io.BufferedReader) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(file)) if file.peek(2).startswith(b"\x1f\x8b") else file
