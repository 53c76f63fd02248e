import json
import os
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from dating.chronicle import chronicle, text_of, write_docx

MARKUP = "<img src=x onerror=alert(1)> [bold]\x1b[31m"


@pytest.fixture
def letters(tmp_path):
    folder, random = tmp_path / "letters", np.random.default_rng(0)
    folder.mkdir()
    (folder / "<b>early.txt").write_text(f"{text_of(1795, random, blur=3)}\n")
    write_docx(folder / "middle.docx", text_of(1855, random, blur=3))
    (folder / "late.txt").write_text(text_of(1875, random, blur=3))
    (folder / "strange.txt").write_text(
        f"{MARKUP[:-5]} nothing here is in the language of the others"
    )
    (folder / "scan.pdf").write_bytes(b"%PDF")
    return folder


def test_fit_then_evaluate(wordtide, reference, unseen):
    reference.write_csv("dated.csv", separator=";", date_format="%d.%m.%Y")
    unseen.write_csv("test.csv")
    fitted = wordtide("date", "fit", "dated.csv", "--model", "m", "--method", "nllr")
    assert "800 documents" in fitted.out
    assert "Dating by 5 years" in fitted.err
    result = json.loads(
        wordtide("date", "evaluate", "m", "test.csv", "--json", "--out", "e.csv").out
    )
    rows = pl.read_csv("e.csv", try_parse_dates=True)
    assert (
        result["coverage"]
        == rows.select(pl.col("date").is_between("earliest", "latest").mean()).item()
    )
    assert result["mean_error_days"] == pytest.approx(
        (rows["date"] - rows["estimate"]).dt.total_days().abs().mean()
    )
    assert sum(cell["documents"] for cell in result["confusion"]) == 500
    shown = wordtide("date", "evaluate", "m", "test.csv").out
    assert "Ranges that hold" in shown
    assert "█" in shown


def test_predict_a_folder(wordtide, model, letters):
    run = wordtide("date", "predict", model, letters, "--out", "d.parquet", "--evidence")
    rows = pl.read_parquet("d.parquet")
    assert rows["file"].to_list() == ["<b>early.txt", "late.txt", "middle.docx", "strange.txt"]
    assert rows["period"].gather([0, 2]).to_list() == [date(1800, 1, 1), date(1850, 1, 1)]
    assert rows["earliest"][1] <= date(1875, 7, 1) <= rows["latest"][1]
    assert rows["unlike_reference"][3]
    assert rows["words"][1].split("; ")[0] in (letters / "late.txt").read_text()
    assert "1850s" in run.out
    assert "or earlier" in run.out
    assert "scan.pdf" in run.err


def test_a_string_gets_its_evidence_as_plain_text(wordtide, model, reference):
    reference.write_csv("dated.csv")
    text = reference["text"][0]
    run = wordtide(
        "date", "predict", model, "--string", text, "--string", MARKUP, "--reference", "dated.csv"
    )
    assert f"row 1 ({reference['date'][0]:%-d %B %Y})" in run.out
    assert "[bold]" in run.out
    assert "\x1b" not in run.out
    assert "cannot be trusted" in run.out


def test_a_timestamp_is_an_upper_limit_only(wordtide, model, letters):
    os.utime(letters / "late.txt", (0, datetime(2001, 2, 3, 12).timestamp()))
    run = wordtide("date", "predict", model, letters, "--not-after", "modified", "--out", "d.csv")
    assert (run.status, pl.read_csv("d.csv")["modified"][1]) == (0, "2001-02-03")
    refused = wordtide("date", "predict", model, letters, "--not-before", "modified")
    assert "upper limit only" in refused.err


def test_one_catalogue_serves_fit_and_predict(wordtide):
    data = chronicle(80).with_columns(name=pl.format("L{}", pl.int_range(80)))
    Path("box").mkdir()
    for text, _, name in data.iter_rows():
        Path(f"box/{name}.txt").write_text(text)
    years = ["n.d.", "", *(f"c. {day.year}" for day in data["date"][2:])]
    data.select("name", Year=pl.Series(years)).write_csv("box/list.csv")
    listing = "--catalogue", "box/list.csv"
    assert "78 documents" in wordtide("date", "fit", "box", *listing, "--model", "m").out
    run = wordtide("date", "predict", "m", "box", *listing, "--reference", "box", "--json")
    assert [row["document"] for row in json.loads(run.out)["documents"]] == ["L0.txt", "L1.txt"]
    assert "Nearest" in wordtide("date", "predict", "m", "box", *listing, "--reference", "box").out
    assert "--catalogue" in wordtide("date", "fit", "box", "--model", "m").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "or --string"),
        (["letters", "--out", "letters/late.txt"], "end its name with"),
        (["letters", "--report", "letters/late.txt"], "it is an input"),
        (["letters", "--confidence", "80"], "--confidence must be"),
        (["letters", "--evidence"], "--out"),
        (["nowhere"], "There is no file"),
    ],
)
def test_bad_arguments(wordtide, model, letters, arguments, message):
    run = wordtide("date", "predict", model, *arguments)
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report(wordtide, model, letters, reference, open_report, tmp_path, width):
    reference.write_parquet("dated.parquet")
    wordtide(
        "date", "predict", model, letters, "--report", "r.html", "--reference", "dated.parquet"
    )
    page = open_report(tmp_path / "r.html", width)
    assert page.locator("h3").first.inner_text() == "<b>early.txt"
    assert page.locator("img").count() == 0
    assert page.locator(".document .curve").count() == 4
    page.locator("summary").first.click()
    assert "alike" in page.locator("details").first.inner_text()
    page.fill("#search", "1850s")
    assert page.locator(".document:visible h3").all_inner_texts() == ["middle.docx"]


def test_check_lists_a_wrong_date(wordtide, reference, open_report, tmp_path):
    wrong = {
        "text": [text_of(1890, np.random.default_rng(0), dated=16)],
        "date": [date(1809, 5, 2)],
    }
    data = pl.concat([pl.DataFrame(wrong), reference])
    data.with_columns(id=pl.format("00{}", pl.int_range(801))).write_csv("dated.csv")
    run = wordtide("date", "check", "dated.csv", "--report", "r.html", "--out", "c.csv")
    assert "2 May 1809" in run.out
    assert pl.read_csv("c.csv")["looks_wrong"][0]
    page = open_report(tmp_path / "r.html", 375)
    assert "000" in page.locator("h3").all_inner_texts()
    assert page.locator(".confusion rect").count() > 10
