"""Read as an archivist expects: a text or Word file is one document. The rest is `read_table`."""

import glob
import os
import re
from datetime import date
from pathlib import Path

import polars as pl

from wordtide.corpus import raw
from wordtide.corpus.docx import docx_text
from wordtide.corpus.read import DOCUMENT_FORMATS, Source, read_table
from wordtide.corpus.records import frame_from_values
from wordtide.corpus.table import TEXT_NAMES, Table, simple_name
from wordtide.errors import InputError, listed
from wordtide.files import TABLE_FORMATS, extension

MODIFIED = "modified"
"""The column of the days on which the files were last changed."""
_NLLR_LINE = r'^[A-Z-]+; *\d\d?-[A-Za-z]{3}-\d{4}[^;"]*;'


def read_archive(source: Source, *, lines: bool = False, encoding: str | None = None) -> Table:
    """Read any source. Documents in files get the columns `file`, `modified` and `text`.

    With `lines`, each line of a text file and each paragraph of a Word file is a document.
    """
    if not isinstance(source, str | os.PathLike) or str(source) == "-":
        return read_table(source, encoding=encoding)
    path = Path(source).expanduser()
    files, folder = _files(path)
    if files == [path] and (first_line := _first_line(path)):
        if re.match(_NLLR_LINE, first_line):
            return _read_nllr(path, encoding)
        cells = first_line.split("\t")  # Excel saves tab-separated tables as .txt
        if len(cells) > 1 and any(simple_name(cell) in TEXT_NAMES for cell in cells):
            return read_table(path, encoding=encoding)
    documents = [
        file
        for file in files
        if extension(file) in (*DOCUMENT_FORMATS, ".docx")
        and not file.name.startswith("~$")  # Word's lock file
        and (file == path or file.stem.lower() not in ("readme", "license"))
    ]
    if not documents or len(documents) < sum(extension(file) in TABLE_FORMATS for file in files):
        return read_table(path, encoding=encoding)
    name = path.resolve().name
    names = [file.relative_to(folder).as_posix() for file in documents]
    texts = [_text(file, own, encoding) for file, own in zip(documents, names, strict=True)]
    changed = [date.fromtimestamp(file.stat().st_mtime) for file in documents]
    frame = frame_from_values({"file": names, MODIFIED: changed, "text": texts}, name)
    if lines:
        split = pl.col("text").str.replace(r"\n$", "").str.split("\n")
        frame = frame.with_columns(split).explode("text")
        frame = frame.insert_column(1, pl.col("file").cum_count().over("file").alias("line"))
    skipped = sorted(file.relative_to(folder).as_posix() for file in set(files) - set(documents))
    note = f"{name}: skipped {len(skipped):,} other file(s): {listed(skipped, 50)}."
    return Table(frame, name, (note,) if skipped else (), tuple(documents))


def is_folder(table: Table) -> bool:
    """Whether `read_archive` made this table out of files that are documents."""
    return (
        bool(table.files)
        and extension(table.files[0]) not in TABLE_FORMATS
        and (table.frame.schema.get(MODIFIED) == pl.Date)
    )


def _files(path: Path) -> tuple[list[Path], Path]:
    """The files that a path or a pattern names, and the folder that holds them."""
    if os.path.isfile(path):  # noqa: PTH113 (Path's own test raises on an overlong name)
        return [path], path.parent
    is_dir = os.path.isdir(path)  # noqa: PTH112
    pattern = f"{glob.escape(str(path))}/**" if is_dir else str(path)
    found = sorted(Path(match) for match in glob.glob(pattern, recursive=True))  # noqa: PTH207
    files = [file for file in found if file.is_file()]
    if is_dir or not files:
        return files, path
    return files, Path(os.path.commonpath([file.parent for file in files]))


def _first_line(path: Path) -> str:
    """Its ASCII characters, which is enough to know a layout by in any encoding."""
    try:
        with path.open("rb") as file:
            head = file.read(400).replace(b"\0", b"").decode("ascii", "ignore")
    except OSError:
        return ""  # reading it in earnest will say why
    return head.lstrip().partition("\n")[0]


def _text(path: Path, name: str, encoding: str | None) -> str:
    data = raw.read_bytes(path, name)
    if extension(path) == ".docx":
        return docx_text(data, name)
    text = raw.decode(data, name, encoding) if data else ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_nllr(path: Path, encoding: str | None) -> Table:
    """The layout of the Java program ljleppan/nllr: `split;date;title;body;`, with no quoting."""
    lines = pl.Series(_text(path, path.name, encoding).split("\n"))
    filled = lines.str.contains(r"[^\s;]")
    if len(broken := (filled & ~lines.str.contains(_NLLR_LINE)).arg_true()):
        raise InputError(
            f"Line {broken[0] + 1:,} of {path.name} is not split;date;title;body; as line 1 is."
        )
    fields = lines.filter(filled).str.strip_chars_end("; \t").str.splitn(";", 4).struct.unnest()
    frame = fields.select(
        split=pl.nth(0),
        date=pl.nth(1).str.extract(r"(\S+)"),  # some of Reuters' times of day are garbled
        text=pl.concat_str(pl.nth(2, 3), separator="\n", ignore_nulls=True),
    )
    return Table(frame, path.name, (), (path,))
