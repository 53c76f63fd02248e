import datetime
import json
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from texts import messages, weekly, words_of

from wordtide import InputError, compare

AFTER = "2026-05-06"  # a Wednesday; the last complete week is the 17th
CALM = weekly(17, 100)
OUTAGE = weekly(17, 100, lambda week: 25 * (week == 16))


def test_an_unusual_week(wordtide):
    OUTAGE.write_csv("tickets.csv")
    options = "--last", "week", "--as-of", AFTER, "--fail-on", "unusual", "--markdown", "week.md"
    run = wordtide("compare", "tickets.csv", *options)
    assert run.status == 3
    for text in (run.out, Path("week.md").read_text()):
        assert "more than any of the last 12 weeks" in text
        assert "27 April – 3 May 2026" in text
        assert "30 March – 26 April 2026" in text
        assert "new (just began)" in text


def test_a_change_no_larger_than_an_earlier_one_is_not_unusual():
    earlier = weekly(17, 0, lambda week: 60 * (week == 8), "garden")
    result = compare(pl.concat([OUTAGE, earlier]), last="week", as_of=AFTER)
    assert (result.drift, result.unusual, result.history.exceeded) == (True, False, 11)


def test_more_volume_is_not_unusual():
    result = compare(weekly(17, lambda week: 500 if week == 16 else 100), last="week", as_of=AFTER)
    assert result.unusual is False


def test_a_theme_that_goes_on():
    table = weekly(17, 100, lambda week: {15: 20, 16: 40}.get(week, 0))
    [theme] = compare(table, last="week", as_of=AFTER).themes
    assert theme.ongoing
    assert set(theme.words) <= words_of("outage")


def test_later_rows_are_not_looked_at():
    later = weekly(20, 100, lambda week: {16: 25, 18: 90}.get(week, 0))
    results = [compare(table, last="week", as_of=AFTER) for table in (later, OUTAGE)]
    assert results[0].history.periods["documents"].equals(results[1].history.periods["documents"])
    assert [(r.unusual, r.current.rows) for r in results] == [(True, 125)] * 2


def test_too_short_a_past_cannot_tell(wordtide):
    OUTAGE.write_csv("tickets.csv")
    options = "--last", "week", "--as-of", AFTER, "--since", "2026-03-16", "--fail-on", "unusual"
    run = wordtide("compare", "tickets.csv", *options, "--json")
    assert (run.status, json.loads(run.out)["unusual"]) == (4, None)


@pytest.mark.parametrize(("last_day", "named"), [(20, "20 April 2026"), (29, "29 April 2026")])
def test_a_stale_or_cut_export_is_not_calm(last_day, named):
    table = CALM.filter(pl.col("date") <= datetime.date(2026, 4, last_day))
    with pytest.raises(InputError, match=named):
        compare(table, last="week", as_of=AFTER)


def test_a_queue_that_closes_at_weekends_is_complete():
    table = CALM.filter(pl.col("date").dt.weekday() <= 5)
    assert compare(table, last="week", as_of=AFTER).unusual is False


def test_a_week_of_empty_texts_is_unusual():
    broken = pl.when(pl.col("date") < datetime.date(2026, 4, 27)).then("text")
    assert compare(CALM.with_columns(broken), last="week", as_of=AFTER).unusual


def channels(mail, chat, seed, outage=0):
    texts = messages(mail, ["billing", "account"], seed) + messages(
        chat, ["device", "delivery"], seed
    )
    return pl.DataFrame(
        {
            "text": texts + messages(outage, "outage"),
            "channel": ["mail"] * mail + ["chat"] * (chat + outage),
            "confidence": [0.9] * (mail + chat) + [0.4] * outage,
        }
    )


def test_a_shift_in_the_mix_explains_the_change():
    result = compare(channels(400, 100, 0), channels(200, 300, 1), segment="channel")
    assert (result.drift, result.segments.changed_within) == (True, False)
    assert result.segments.mix_explains > 0.8
    assert "mix of 'channel' explains it" in str(result)


def test_the_segment_that_changed_and_what_it_does_to_the_model(open_report, tmp_path):
    sets = channels(300, 300, 0), channels(300, 240, 1, outage=60)
    result = compare(*sets, segment="channel", watch=["confidence", "channel"])
    changed = result.segments.table.select("segment", "changed").rows()
    assert changed == [("chat", True), ("mail", False)]
    assert result.segments.mix_explains < 0.1
    confidence, channel = (watched.table for watched in result.watched)
    assert confidence["mean"].to_list() == pytest.approx([0.9, 0.85, 0.4], abs=0.03)
    assert channel.filter(part="theme")["value"][0] == "chat"
    json.dumps(result.to_dict(), allow_nan=False)
    result.save_report(tmp_path / "report.html")
    assert "the change sits in chat" in open_report(tmp_path / "report.html", 375).inner_text(
        "main"
    )


def recipe(title):
    page = (Path(__file__).parents[2] / "docs" / "monitoring.md").read_text()
    return re.search(rf"### {title}\n.*?```\w*\n(.*?)```", page, re.DOTALL)[1]


def write_recent(table, folder):
    """Move the table so that its last week is the last complete one today."""
    today = datetime.date.today()
    shift = today - datetime.timedelta(today.weekday() + 1) - table["date"].max()
    table.with_columns(pl.col("date") + shift).write_csv(folder / "tickets.csv")


def shell(command, folder):
    path = f"{Path(sys.executable).parent}:{folder}:/usr/bin:/bin"
    variables = {"PATH": path, "HOME": str(folder), "GITHUB_STEP_SUMMARY": str(folder / "job.md")}
    return subprocess.run(
        ["sh", "-ec", command], cwd=folder, env=variables, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("table", "alerts"), [(CALM, False), (OUTAGE, True)], ids=["calm", "outage"]
)
def test_the_recipes_in_the_docs(tmp_path, table, alerts):
    write_recent(table, tmp_path)
    cron = shell(recipe("cron").splitlines()[-1].split(maxsplit=5)[5], tmp_path)
    assert ("An unusual change" in cron.stdout, bool(cron.stdout), cron.stderr) == (
        alerts,
        alerts,
        "",
    )
    job = shell(recipe("CI").split("run: >")[1].replace("\n", " "), tmp_path)
    assert job.returncode == 3 * alerts
    assert (tmp_path / "job.md").read_text().startswith("**")
    (tmp_path / "test_drift.py").write_text(recipe("pytest"))
    assert (
        shell("python -m pytest -q -p no:cacheprovider test_drift.py", tmp_path).returncode
        == alerts
    )


def test_no_examples_hides_a_column_of_free_text():
    sets = channels(60, 60, 0), channels(60, 60, 1)
    result = compare(*sets, segment="text", watch=["text", "channel"], examples=False)
    assert result.segments.table["segment"].to_list() == ["(rare)"]
    assert [set(w.table["value"]) for w in result.watched] == [{"(rare)"}, {"mail", "chat"}]
