"""A made-up language whose words come into use and fall out of it, year by year."""

import zipfile
from datetime import date, timedelta
from itertools import product
from xml.sax.saxutils import escape

import numpy as np
import polars as pl

WORDS = ["".join(letters) for letters in product("bdfgklmnprst", "aeiou", repeat=2)]
FIRST, YEARS = 1800, 100


def text_of(year, random, *, blur=12, dated=8):
    """Thirty words of any time, and a few from around `year`."""
    usual = (random.zipf(1.3, 30) - 1) % 1000
    timely = 2000 + 6 * (year - FIRST + random.normal(0, blur, dated))
    return " ".join(WORDS[n] for n in random.permutation([*usual, *timely.astype(int)]))


def chronicle(count, seed=0, **options):
    random = np.random.default_rng(seed)
    days = [date(FIRST, 1, 1) + timedelta(int(n)) for n in random.integers(0, YEARS * 365, count)]
    return pl.DataFrame({"text": [text_of(d.year, random, **options) for d in days], "date": days})


def write_docx(path, *paragraphs, body=""):
    body += "".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in paragraphs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(path, "w") as archive:
        document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
