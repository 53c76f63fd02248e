"""CSV and TSV text as rows of cells."""

import csv
import io
import re
from itertools import islice

from wordtide.corpus.grid import Row, has_header, has_plain_header
from wordtide.corpus.table import LARGEST_DOCUMENT, TEXT_NAMES, simple_name
from wordtide.errors import InputError

_SEPARATORS = ",;\t|"
_NONE = "\udc00"  # the separator of a table with one column: no decoded text holds it
_SAMPLE = 20_000  # characters


def read_rows(text: str, name: str) -> list[Row]:
    """Split the text into cells. A quote that is never closed is an error, not lost rows."""
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_DOCUMENT))
    if stated := re.match(r"sep=(.)\r?\n", text):  # Excel's own hint
        separator, padded, text = stated[1], False, text[stated.end() :]
    else:
        separator, padded = _separator(text)
    rows: list[Row] = []
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=padded, strict=True
    )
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


def looks_delimited(text: str, *, prose: bool = False) -> bool:
    """Whether text of unknown format is a table with a header, and not one document a line.

    With `prose`, the file's name says that it is text, so only a plain table is taken for one.
    """
    separator, padded = _separator(text)
    rows = [row for row in _sample_rows(text, separator) if row]
    if not rows or padded or not has_header(rows):
        return False
    named = any(simple_name(cell) in TEXT_NAMES for cell in rows[0])
    if separator == _NONE:
        return named and not prose
    if named and len(rows[0]) > 1:
        return True
    short_names = all(len(cell.split()) <= 3 for cell in rows[0])
    even = len({len(row) for row in rows[:-1] or rows}) == 1
    return short_names and even and (not prose or has_plain_header(rows))


def _separator(text: str) -> tuple[str, bool]:
    """The separator, and whether a space follows it."""
    first_line = re.split(r"[\r\n]", text[:100].lstrip())[0]
    if simple_name(first_line.strip('"')) in TEXT_NAMES and "\t" not in first_line:
        return _NONE, False
    # Only the layout matters, so quoted cells are blanked: that is faster, and their own
    # commas and line breaks cannot mislead.
    quoted = r'(?<![^,;\t|\r\n])( ?)"(?:[^"]|"")*+(?:"(?![^,;\t|\r\n])|\Z)'
    layout = re.sub(quoted, r"\1x", text[: 10 * _SAMPLE])
    lines = [line for line in re.split(r"[\r\n]+", layout) if line.strip()][:40]

    def is_usual(pattern: str) -> bool:
        return sum(bool(re.search(pattern, line)) for line in lines) > 0.6 * len(lines)

    # A separator is on nearly every line. So may the commas of prose be, but before a space.
    usual = [s for s in _SEPARATORS if is_usual(s if s == "\t" else rf"[{s}](?! )")]
    if len(usual) > 1:
        from clevercsv import Detector

        sample = "\n".join(re.sub(r"[^,;\t|]+", "x", line) for line in lines)
        dialect = Detector().detect(sample, delimiters=usual)
        usual = [dialect.delimiter] if dialect and dialect.delimiter else usual
    if usual:
        return usual[0], False
    for separator in (s for s in _SEPARATORS if is_usual(f"[{s}]")):
        rows = [line.split(separator) for line in lines if separator in line]
        # A text may start with a space in a table that pads nothing.
        padded = f"{separator} " in separator.join(rows[0])
        even = len(set(map(len, rows))) == 1 and len(rows) == len(lines) and len(rows[0]) > 2
        heads = separator in lines[0] and (not padded or (even and has_header(rows)))
        if heads or has_plain_header(rows):
            return separator, padded
    return _NONE, False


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
