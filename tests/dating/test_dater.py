import doctest
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dating.chronicle import WORDS, chronicle, text_of
from polars.testing import assert_frame_equal

import wordtide.dating.dater
from wordtide import Dater, InputError
from wordtide.dating.settings import METHODS
from wordtide.storage import load_model, save_model

YEAR = 365.25


def from_year(year, count=1, **options):
    random = np.random.default_rng(year)
    return [text_of(year, random, **options) for _ in range(count)]


def test_the_docstring_example():
    assert doctest.testmod(wordtide.dating.dater) == (0, 3)


def test_ranges_hold_and_are_narrow(dater, unseen):
    result = dater.evaluate(unseen)
    assert 0.75 <= result.coverage <= 0.88
    assert result.mean_width_days < result.blind_width_days / 4
    # Eight words with a spread of 12 years allow a mean error of 3.4 years at best.
    assert result.mean_error_days < 5.5 * YEAR
    assert result.unlike_share < 0.07
    assert dater.evaluate(unseen, confidence=0.95).coverage > 0.92


@pytest.mark.parametrize("method", METHODS[1:])
def test_every_method_learns_explains_and_survives_saving(method, reference, unseen, tmp_path):
    fitted = Dater(by="decade", method=method).fit(reference)
    result = fitted.evaluate(unseen)
    assert result.accuracy > 0.3
    assert result.coverage > 0.72
    fitted.save(tmp_path / "m")
    loaded = Dater.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict_proba(unseen), fitted.predict_proba(unseen))
    explained = loaded.explain([unseen["text"][0], ""])
    assert set(explained.words["phrase"]) & set(WORDS[1700:])


def test_the_columns_agree_with_each_other(dater, unseen):
    dates = dater.predict(unseen, probabilities=True).dates
    chances = dater.predict_proba(unseen)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(dates.select("^p_.*$").to_numpy(), chances, atol=1e-6)
    assert (dates["period"].to_numpy() == dater.periods_[chances.argmax(axis=1)]).all()
    assert dates.select(pl.col("estimate").is_between("earliest", "latest").all()).item()


def test_a_text_gets_the_same_answer_alone_or_among_others(dater, unseen):
    together = dater.predict_proba(unseen["text"])[7]
    np.testing.assert_allclose(dater.predict_proba([unseen["text"][7]])[0], together, atol=1e-4)


def test_the_edges_say_so(dater):
    dates = dater.predict([*from_year(1790), *from_year(1850), *from_year(1905)]).dates
    assert dates["or_earlier"].to_list() == [True, False, False]
    assert dates["or_later"].to_list() == [False, False, True]
    assert (dates["earliest"][0], dates["latest"][2]) == (dater.span_.first, dater.span_.last)


def test_text_of_another_language_or_era_is_marked(dater):
    foreign = ["The harbour was closed by ice for the whole of the winter, and trade stood still."]
    assert dater.predict([*foreign, "", None]).dates["unlike_reference"].all()
    assert dater.predict(from_year(2020, 40, dated=20)).dates["unlike_reference"].mean() > 0.8


def test_limits_from_dates_columns_and_lists(dater):
    data = pl.DataFrame({"text": from_year(1850) * 3, "scanned": ["1851", None, "1700"]})
    result = dater.predict(data, not_before="1848-06-15", not_after=["1851", None, "1860"])
    assert result.dates["earliest"].min() == date(1848, 6, 15)
    assert result.dates["latest"][0] <= date(1851, 12, 31) < result.dates["latest"][1]
    lost = dater.predict(data, not_after="scanned")
    assert lost.dates["estimate"].is_null().to_list() == [False, False, True]
    assert "1 document(s) got no date" in lost.notes[0]
    with pytest.raises(InputError, match="later than --not-after"):
        dater.predict(data, not_before=1900, not_after="scanned")
    with pytest.raises(InputError, match="neither a date nor"):
        dater.predict(data, not_after="scaned")


def test_datelines_in_the_reference_change_nothing(dater, reference, unseen):
    line = pl.col("date").dt.strftime("%A, %d %B %Y\n")
    fitted = Dater(by="decade").fit(reference.with_columns(text=line + pl.col("text")))
    assert "800 document(s)" in fitted.notes_[0]
    assert_frame_equal(fitted.predict(unseen).dates, dater.predict(unseen).dates)


def test_near_duplicates_do_not_narrow_the_ranges(unseen):
    some = chronicle(200)
    copies = [some.with_columns(pl.col("text") + f" {WORDS[-n]}") for n in range(1, 4)]
    assert Dater(by="decade").fit(pl.concat(copies)).evaluate(unseen).coverage > 0.72


def test_rows_of_a_group_do_not_vouch_for_each_other():
    def letters(seed, names):
        random, rows = np.random.default_rng(seed), []
        for name, year in zip(names, random.integers(1800, 1900, len(names)), strict=True):
            rows += [(f"{text_of(year, random, dated=2)} {name} {name}x", year, name)] * 1
            rows += [
                (f"{text_of(year, random, dated=2)} {name} {name}x", year, name) for _ in range(4)
            ]
        return pl.DataFrame(rows, ["text", "date", "writer"], orient="row")

    train, test = letters(0, WORDS[3000:3120]), letters(1, WORDS[3200:3320])
    assert Dater(by="decade").fit(train).evaluate(test).coverage < 0.65
    assert Dater(by="decade").fit(train, group="writer").evaluate(test).coverage > 0.72


def test_check_finds_planted_errors(reference):
    wrong = pl.int_range(pl.len()) % 80 == 0
    moved = pl.date(1800 + (pl.col("date").dt.year() + 50) % 100, 6, 1)
    result = Dater(by="decade").check(
        reference.with_columns(date=pl.when(wrong).then(moved).otherwise("date"))
    )
    planted, found = {f"row {n + 1}" for n in range(0, 800, 80)}, set(result.suspects["document"])
    assert len(found & planted) >= 7
    assert len(found - planted) <= 3


def test_coarse_and_missing_dates(reference, unseen):
    forms = ["{}", "c. {}", "{0}-{1}", "n.d."]
    years = reference["date"].dt.year()
    dates = [forms[n % 4].format(year, year + 3) for n, year in enumerate(years)]
    fitted = Dater(by="decade").fit(reference["text"].to_list(), dates)
    assert "Left out 200 document(s) with no date" in fitted.notes_[0]
    assert fitted.evaluate(unseen).mean_error_days < 7 * YEAR
    with pytest.raises(InputError, match="too coarse"):
        Dater(by="month").fit(reference["text"], [f"c. {year}" for year in years])


def test_gaps_and_the_chosen_period(reference):
    fitted = Dater().fit(reference.filter(~pl.col("date").dt.year().is_between(1840, 1859)))
    assert "Dating by 5 years" in fitted.notes_[0]
    assert fitted.span_.gaps.rows() == [(date(1840, 1, 1), date(1859, 12, 31))]


def test_pandas_with_any_index(reference, unseen):
    frame = pd.DataFrame(reference.to_dict(as_series=False), index=range(1600, 0, -2))
    ours = Dater(by="decade", method="kl").fit(frame["text"], pd.to_datetime(frame["date"]))
    theirs = Dater(by="decade", method="kl").fit(reference)
    np.testing.assert_array_equal(ours.predict_proba(unseen), theirs.predict_proba(unseen))


@pytest.mark.parametrize("method", METHODS)
def test_eight_rows_give_ranges_and_awkward_texts_are_dated(method):
    fitted = Dater(method=method).fit(chronicle(8))
    dates = fitted.predict(["", "🙂", "1850 1851", "the the", "字" * 50, "a.b " * 5000]).dates
    assert dates["estimate"].null_count() == 0


@pytest.mark.parametrize(
    ("texts", "dates", "options", "message"),
    [
        (WORDS[:9], [1850] * 9, {"by": "decade"}, "Every reference document is from 1850s"),
        (["the same"] * 9, range(1850, 1859), {}, "only 1 independent"),
        (["!"] * 9, range(1850, 1859), {}, "no words"),
        (WORDS[:9], [1850], {}, "one value for each"),
        (WORDS[:9], [None] * 9, {}, "No document"),
        (WORDS[:9], ["1700-01-02"] * 4 + ["1900-01-02"] * 5, {"by": "day"}, "limit is 20,000"),
        (WORDS[:9], range(1850, 1859), {"stem": "elvish"}, "--stem must be"),
        ([], [], {"method": "guess"}, "--method must be"),
        ([], [], {"top_words": 5}, "--top-words needs --method nllr"),
        ([], [], {"method": "filtered-nllr", "filters": "senses"}, "--wordnet"),
    ],
)
def test_what_cannot_be_fitted_says_why(texts, dates, options, message):
    with pytest.raises(InputError, match=message):
        Dater(**options).fit(texts, dates)


def test_explain_names_the_timely_words_and_the_nearest(dater, reference):
    text = reference["text"][3] + " since 1790"
    result = dater.explain([text], reference=reference)
    singles = [WORDS.index(word) for word in result.words["phrase"] if word in WORDS]
    assert singles[0] > 1700
    assert result.nearest.row(0, named=True)["document"] == "row 4"
    assert result.nearest["first"][0] == reference["date"][3]
    assert result.curves.sum() == pytest.approx(1)


def test_the_file_holds_no_word_and_no_row_for_a_document(model, reference):
    description, arrays = load_model(model, "date")
    assert len(str(description)) < 600
    assert all(len(reference) not in array.shape for array in arrays.values())
    assert reference["text"][0][:9].encode() not in model.read_bytes()


def test_damaged_files_are_refused(model, tmp_path):
    (tmp_path / "cut").write_bytes(model.read_bytes()[:-100])
    save_model(tmp_path / "odd", "date", {"settings": {"method": "future"}}, {})
    for name in ("cut", "odd"):
        with pytest.raises(InputError, match="damaged"):
            Dater.load(tmp_path / name)
