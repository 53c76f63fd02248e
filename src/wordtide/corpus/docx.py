"""The text of a Word document."""

import zipfile
import zlib
from xml.etree import ElementTree

from wordtide.corpus.raw import open_archive
from wordtide.errors import InputError

_SPACING = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# A moved passage and a text box are each stored twice, and paragraph settings hold tab stops.
_SKIPPED = ("moveFrom", "Fallback", "pPr")


def docx_text(data: bytes, name: str) -> str:
    """The body, a paragraph a line, with tracked changes accepted. Headers and notes stay out."""
    try:
        with open_archive(data, name) as archive:
            parts = ("word/document.xml", "word/document2.xml")
            part = next((part for part in parts if part in archive.namelist()), parts[0])
            return _text(ElementTree.fromstring(archive.read(part))).rstrip("\n")
    except (KeyError, RuntimeError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} is damaged, or is not a Word document.") from error


def _text(element: ElementTree.Element) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag == "t":
        return element.text or ""
    return "" if tag in _SKIPPED else "".join(map(_text, element)) + _SPACING.get(tag, "")
