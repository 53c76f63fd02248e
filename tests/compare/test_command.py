import json
from pathlib import Path

import polars as pl
import pytest
from texts import messages, weekly, words_of

from wordtide.drift import api


@pytest.fixture
def files(wordtide):
    pl.DataFrame({"id": range(400), "message": messages(400)}).write_csv("march.csv")
    texts = messages(360, seed=1) + messages(40, "outage")
    pl.DataFrame({"id": [f"{n:03}" for n in range(400)], "message": texts}).write_csv("april.csv")
    Path("calm.txt").write_text("\n".join(messages(300, seed=2)))
    Path("few.txt").write_text("\n".join(messages(5, seed=2)))


pytestmark = pytest.mark.usefixtures("files")


def test_summary_fits_a_screen_and_names_the_column(wordtide):
    run = wordtide("compare", "march.csv", "april.csv")
    assert (run.status, run.err) == (0, "")
    assert run.out.startswith("The texts changed")
    assert "Text from 'message'" in run.out
    assert len(run.out.splitlines()) <= 24


def test_json_is_all_that_is_printed_and_agrees_with_out(wordtide):
    run = wordtide("compare", "march.csv", "april.csv", "--json", "--out", "scored.csv")
    printed, scored = json.loads(run.out), pl.read_csv("scored.csv", infer_schema=False)
    assert {"drift", "p_value", "strength", "share", "flagged", "words"} <= set(printed)
    [theme] = printed["themes"]
    assert set(theme["words"]) <= words_of("outage")
    assert scored.columns == ["id", "message", "row", "score", "p_value", "drifted", "theme"]
    assert scored["id"][7] == "007"
    assert (scored["drifted"] == "true").sum() == printed["flagged"]
    assert (scored["theme"] == str(theme["id"])).sum() == theme["size"]
    assert (theme["current_rate"], theme["kind"]) == (theme["size"] / 400, "new")


@pytest.mark.parametrize(
    ("current", "condition", "status"),
    [
        ("april.csv", "drift", 3),
        ("april.csv", "5%", 3),
        ("april.csv", "30%", 0),
        ("calm.txt", "drift", 0),
        ("calm.txt", "0%", 0),
        ("few.txt", "drift", 4),
        ("few.txt", "5%", 4),
    ],
)
def test_fail_on(wordtide, current, condition, status):
    assert wordtide("compare", "march.csv", current, "--fail-on", condition).status == status


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["may.csv"], "may.csv"),
        ([], "--split-at"),
        (["april.csv", "--text", "body"], "'message'"),
        (["april.csv", "--group", "team"], "'team'"),
        (["april.csv", "--fail-on", "5"], "5%"),
        (["april.csv", "--fail-on", "unusual"], "--last"),
        (["april.csv", "--fdr", "10"], "--fdr"),
        (["april.csv", "--out", "april.csv"], "is an input"),
        (["april.csv", "--out", "scored.doc"], ".parquet"),
        (["april.csv", "--report", "no/such.html"], "does not exist"),
        (["--split-at", "2026-04-01"], "date"),
    ],
)
def test_bad_input_gets_one_message(wordtide, arguments, named):
    run = wordtide("compare", "march.csv", *arguments)
    assert (run.status, run.out, len(run.err.splitlines())) == (2, "", 1)
    assert named in run.err


def test_a_crash_is_not_turned_into_a_result(wordtide, monkeypatch):
    monkeypatch.setattr(api, "analyse", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        wordtide("compare", "march.csv", "april.csv", "--fail-on", "drift")


def test_standard_input(wordtide):
    piped = wordtide("compare", "march.csv", "-", "--json", stdin=Path("april.csv").read_bytes())
    named = wordtide("compare", "march.csv", "april.csv", "--json")
    assert json.loads(piped.out)["themes"] == json.loads(named.out)["themes"] != []


def test_split_at_puts_its_day_in_the_current_set(wordtide):
    table = weekly(4, 140, lambda week: 30 * (week >= 2)).reverse()
    table.write_parquet("tickets.parquet")
    wordtide("compare", "tickets.parquet", "--split-at", "2026-01-19", "--out", "later.parquet")
    later = pl.read_parquet("later.parquet")
    assert (len(later), str(later["date"].min())) == (340, "2026-01-19")
    assert table[later["row"]].equals(later.select("text", "date"))
    assert 55 <= later["drifted"].sum() <= 75


def test_no_examples_quotes_nothing(wordtide):
    new = [f"{text} secret{n // 4}x" for n, text in enumerate(messages(60, "outage"))]
    footed = [f"{text}\nKind regards from Margaretha" for text in messages(300, seed=1)]
    pl.DataFrame({"message": footed + new + ["Call me on 5551234"] * 40}).write_csv("private.csv")

    def outputs(*options):
        files = "--report", "r.html", "--markdown", "r.md", "--quote", "--cloud", "r.svg"
        runs = [
            wordtide("compare", "march.csv", "private.csv", *files, *options, *more)
            for more in ([], ["--json"])
        ]
        return "".join(
            [run.out for run in runs] + [Path(f"r.{e}").read_text() for e in ("html", "md", "svg")]
        )

    leaks = "secret", "5551234", "Kind regards from Margaretha"
    shown, hidden = outputs(), outputs("--no-examples")
    assert [leak in shown for leak in leaks] == [True] * 3
    assert [leak in hidden for leak in leaks] == [False] * 3


def test_demo(wordtide):
    run = wordtide("demo")
    assert run.status == 0
    assert "terrorists" in Path("wordtide-demo.html").read_text()
    assert "Qaida" in Path("wordtide-demo-timeline.html").read_text()
