"""CSV and TSV text as rows of cells."""

import csv
import io
import re
from itertools import islice

from wordtide.corpus.grid import Row, has_header
from wordtide.corpus.table import LARGEST_DOCUMENT, TEXT_NAMES, simple_name
from wordtide.errors import InputError

_SEPARATORS = ",;\t|"
_NONE = "\x1f"  # stands in for the separator of a table with one column
_SAMPLE = 20_000  # characters


def read_rows(text: str, name: str) -> list[Row]:
    """Split the text into cells. A quote that is never closed is an error, not lost rows."""
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_DOCUMENT))
    if stated := re.match(r"sep=(.)\r?\n", text):  # Excel's own hint
        separator, text = stated[1], text[stated.end() :]
    else:
        separator = _separator(text)
    rows: list[Row] = []
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    line = 0
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num
    except csv.Error as error:
        if separator != _NONE and (bare := _unquoted(text, separator)):
            return bare
        raise InputError(
            f"Cannot read {name} from line {line + 1:,}: {error}. A text that starts with a "
            'double quote must be wrapped in quotes, with its own quotes doubled ("").'
        ) from error
    # Tab-separated files often quote nothing, and two stray quotes would then swallow rows.
    if separator == "\t" and line > len(rows):
        return _unquoted(text, separator) or rows
    return rows


def looks_delimited(text: str) -> bool:
    """Whether text of unknown format is a table with a header, and not one document a line."""
    separator = _separator(text)
    rows = [row for row in _sample_rows(text, separator) if row]
    if not rows or not has_header(rows):
        return False
    if any(simple_name(cell) in TEXT_NAMES for cell in rows[0]):
        return True
    short_names = all(len(cell.split()) <= 3 for cell in rows[0])
    return short_names and separator != _NONE and len({len(row) for row in rows[:-1]}) == 1


def _separator(text: str) -> str:
    from clevercsv import Detector

    if simple_name(text[:100].lstrip().split("\n")[0].strip('"\r')) in TEXT_NAMES:
        return _NONE
    # Only the layout matters, so quoted cells are blanked: that is faster, and their own
    # commas and line breaks cannot mislead.
    quoted = r'(?<![^,;\t|\r\n])"(?:[^"]|"")*+(?:"(?![^,;\t|\r\n])|\Z)'
    layout = re.sub(quoted, "x", text[: 10 * _SAMPLE])
    lines = [line for line in re.split(r"[\r\n]+", layout) if line.strip()][:40]
    # A separator is on nearly every line; prose has commas on only some.
    usual = [s for s in _SEPARATORS if sum(s in line for line in lines) > 0.6 * len(lines)]
    if len(usual) > 1:
        sample = "\n".join(re.sub(r"[^,;\t|]+", "x", line) for line in lines)
        dialect = Detector().detect(sample, delimiters=usual)
        usual = [dialect.delimiter] if dialect and dialect.delimiter else usual
    return usual[0] if usual else _NONE


def _sample_rows(text: str, separator: str) -> list[list[str]]:
    return list(
        islice(csv.reader(io.StringIO(text[:_SAMPLE], newline=""), delimiter=separator), 50)
    )


def _unquoted(text: str, separator: str) -> list[Row] | None:
    """The rows with quotes as ordinary characters, if every line is then a whole row."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, quoting=csv.QUOTE_NONE)
    try:
        rows: list[Row] = list(reader)
    except csv.Error:
        return None
    return rows if len({len(row) for row in rows if row}) == 1 else None
