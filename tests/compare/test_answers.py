import numpy as np
import pandas as pd
import polars as pl
import pytest
from texts import CHINESE, THAI, USUAL, messages, unspaced, words_of

from wordtide import PTE, InputError, compare

REFERENCE = messages(600)
CALM = messages(540, seed=1)
CURRENT = CALM + messages(60, "outage")
PLANTED = np.arange(600) >= 540


@pytest.fixture(scope="module")
def drifted():
    return compare(REFERENCE, CURRENT)


def kinds(result):
    return [cause.kind for cause in result.causes]


def test_a_new_topic_is_found_sized_and_named(drifted):
    assert (drifted.drift, drifted.pattern, drifted.causes) == (True, "concentrated", ())
    assert drifted.share == pytest.approx(0.1, abs=0.02)
    [theme] = drifted.themes
    assert theme.kind == "new"
    assert set(theme.words) <= words_of("outage")
    flags = drifted.documents["drifted"].to_numpy()
    assert flags[PLANTED].mean() > 0.95
    assert (flags & ~PLANTED).sum() <= 0.2 * flags.sum()
    assert theme.size == (drifted.documents["theme"] == theme.id).sum() == pytest.approx(60, abs=5)


def test_word_rates_are_parts_of_the_documents_and_keep_their_spelling(drifted):
    [row] = drifted.words.filter(word="DNS").to_dicts()
    holding = sum("DNS" in text for text in CURRENT)
    assert (row["reference_rate"], row["current_rate"]) == (0, pytest.approx(holding / 600))


def test_a_topic_that_is_gone():
    result = compare(CURRENT, REFERENCE)
    assert [(t.kind, set(t.words) <= words_of("outage")) for t in result.themes] == [
        ("vanished", True)
    ]
    assert result.flagged == 0


def test_a_topic_that_grew_is_a_theme_without_flags():
    result = compare(REFERENCE + messages(50, "garden"), CALM + messages(140, "garden"))
    assert [(t.kind, set(t.words) <= words_of("garden")) for t in result.themes] == [("grew", True)]
    assert result.flagged < 30


def test_two_topics_are_two_themes_largest_first():
    result = compare(REFERENCE, CALM + messages(50, "outage") + messages(100, "garden"))
    first, second = result.themes
    assert set(first.words) <= words_of("garden")
    assert set(second.words) <= words_of("outage")


def test_a_marker_in_every_topic_is_one_theme():
    current = [f"{t} furious lawyer cancel" if i < 70 else t for i, t in enumerate(CALM)]
    result = compare(REFERENCE, current)
    assert set(result.themes[0].words[:3]) == {"furious", "lawyer", "cancel"}
    assert (result.documents["theme"] == 1).arg_true().to_list() == list(range(70))


def test_false_alarms_are_rare():
    results = [compare(messages(150, seed=s), messages(100, seed=s + 99)) for s in range(30)]
    assert sum(result.drift for result in results) <= 4
    assert 0.3 < np.mean([result.p_value for result in results]) < 0.7
    assert all(r.drift or not (r.themes or r.flagged or r.share or len(r.words)) for r in results)


def test_the_answer_does_not_depend_on_the_order_of_rows(drifted):
    turned = compare(REFERENCE[::-1], CURRENT[::-1])
    assert turned.flagged == pytest.approx(drifted.flagged, abs=3)
    assert np.corrcoef(turned.documents["score"][::-1], drifted.documents["score"])[0, 1] > 0.99
    assert compare(REFERENCE, CURRENT).to_dict() == drifted.to_dict()


@pytest.mark.parametrize("vocabulary", [CHINESE, THAI], ids=["Chinese", "Thai"])
def test_scripts_without_spaces(vocabulary):
    usual = ["billing", "delivery"]
    current = unspaced(360, vocabulary, usual, 1) + unspaced(40, vocabulary, ["outage"], 2)
    result = compare(unspaced(400, vocabulary, usual, 0), current)
    assert result.documents["drifted"][360:].mean() > 0.9
    assert len(set(result.themes[0].words) & set(vocabulary["outage"].split())) >= 4


def threads(count, seed):
    rows = []
    for thread in range(count):
        own = " ".join(f"t{seed}x{thread}{letter}" for letter in "abc")
        texts = messages(8, USUAL[(thread * 7 + seed) % 4], 1000 * seed + thread)
        rows += [{"text": f"{text} {own}", "Thread ID": f"{seed}-{thread}"} for text in texts]
    return pl.DataFrame(rows)


def test_threads_count_once():
    reference, current = threads(40, 1), threads(40, 2)
    assert compare(reference, current, group="none").drift
    result = compare(reference, current)
    assert (result.drift, result.group, result.current.independent) == (False, "Thread ID", 40)
    assert "'Thread ID'" in str(result)


def test_new_threads_are_still_found():
    new = pl.DataFrame({"text": messages(160, "outage"), "Thread ID": np.arange(160) // 8})
    result = compare(threads(60, 1), pl.concat([threads(40, 2), new], how="vertical_relaxed"))
    assert set(result.themes[0].words[:5]) <= words_of("outage")


@pytest.mark.parametrize(
    ("current", "cause"),
    [(CALM + CALM[:40] * 3, "duplicates"), (CALM * 12, "duplicates"), (REFERENCE, "overlap")],
    ids=["stray", "all", "itself"],
)
def test_copies_fake_no_drift(current, cause):
    result = compare(REFERENCE, current)
    assert (result.drift, kinds(result)) == (False, [cause])


def test_a_burst_of_one_message_is_drift():
    result = compare(REFERENCE, CALM + ["Claim your free prize now"] * 60)
    [theme] = result.themes
    assert (result.drift, theme.burst, theme.kind, theme.size) == (True, True, "new", 60)
    assert "prize" in theme.words
    assert result.documents["drifted"].to_list() == PLANTED.tolist()
    assert result.share == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: f"<p>{text}</p>", "markup"),
        (lambda text: f"{text} cafÃ©", "encoding"),
        (lambda text: f"{text} -- Sent from my new telephone", "boilerplate"),
        (lambda text: " ".join(word[::-1] + "ä" for word in text.split()), "language"),
        (lambda text: "", "empty"),
    ],
)
def test_dull_causes_come_first(change, cause):
    result = compare(REFERENCE, [change(t) if i % 3 == 0 else t for i, t in enumerate(CALM)])
    assert (result.drift, kinds(result)) == (True, [cause])
    assert result.causes[0].current == pytest.approx(1 / 3, abs=0.03)
    assert str(result).splitlines()[1].startswith("Check this first")


def test_longer_texts():
    result = compare(REFERENCE, [f"{a} {b}" for a, b in zip(CALM, CALM[::-1], strict=True)][:270])
    assert [(c.kind, c.reference, c.current) for c in result.causes] == [("length", 17, 34)]


def test_ignore_looks_past_a_footer():
    current = [f"{text}\nTicket {i} was sent by our helpdesk" for i, text in enumerate(CALM)]
    assert "helpdesk" in compare(REFERENCE, current).causes[0].example
    assert compare(REFERENCE, current, ignore=r"^Ticket \d+.*$").drift is False
    with pytest.raises(InputError, match="--ignore"):
        compare(REFERENCE, current, ignore="(")


@pytest.mark.parametrize(
    ("reference", "current"),
    [
        (REFERENCE[:8], messages(8, "outage")),
        (REFERENCE, CALM[:3]),
        (["same"] * 100, ["same"] * 100),
        (["", None, "..."], ["", " "]),
        (REFERENCE, [""] * 3),
        (["same"] * 100, [""] * 3),
    ],
    ids=["eight", "three", "identical", "no words", "one side empty", "copies against nothing"],
)
def test_too_few_to_tell(reference, current):
    result = compare(reference, current)
    assert (result.drift, result.p_value, result.share, result.flagged) == (None, None, None, 0)
    assert result.documents["score"].null_count() == len(current)
    assert "Too few documents" in str(result)
    assert "Too few documents" in result.to_html()


@pytest.mark.parametrize(
    "text",
    [
        str,
        lambda n: f"{n} {n % 7}",
        lambda n: "".join(chr(0x1F600 + int(d)) for d in str(n * 7919)),
    ],
    ids=["no shared word", "digits", "emoji"],
)
def test_odd_texts_get_finite_scores(text):
    numbers = np.random.default_rng(0).permutation(400)
    result = compare(list(map(text, numbers[:200])), list(map(text, numbers[200:])))
    assert result.drift is False
    assert result.documents["score"].is_finite().all()


def test_two_sets_of_one_message_each():
    result = compare(["all is well"] * 50, ["help needed"] * 50)
    assert sorted(theme.kind for theme in result.themes) == ["new", "vanished"]
    assert (result.drift, result.share, result.flagged) == (True, 1, 50)


def test_pandas_rows_come_back_whole_and_in_order():
    texts = [None, *CURRENT[1:]]
    current = pd.DataFrame({"body": texts, "score": range(600)}, index=range(600, 0, -1))
    table = compare(pd.Series(REFERENCE), current).table
    assert table.columns == [
        "body",
        "score",
        "row",
        "wordtide_score",
        "p_value",
        "drifted",
        "theme",
    ]
    assert table["body"].to_list() == texts
    assert table["score"].to_list() == table["row"].to_list() == list(range(600))
    assert table["wordtide_score"].is_null().arg_true().to_list() == [0]


def test_own_vectors_show_what_words_cannot():
    random = np.random.default_rng(0)
    vectors = [random.normal(size=(600, 16)), random.normal(size=(600, 16)) + 3 * PLANTED[:, None]]
    result = compare(REFERENCE, messages(600, seed=3), embed=vectors)
    assert result.documents["drifted"][540:].mean() > 0.9


def test_a_models_own_training_set_invents_no_drift():
    model = PTE().fit(REFERENCE, np.random.default_rng(0).integers(0, 4, 600))
    result = compare(REFERENCE, CALM, embed=model)
    assert (result.drift, result.method) == (False, None)
    assert "trained on 600" in result.notes[0]
    assert compare(messages(300, seed=7), CURRENT, embed=model).method is not None


def test_a_footer_on_every_text_makes_no_topic_vanish():
    result = compare(REFERENCE, [f"{text} Sent from my new telephone today" for text in CALM])
    assert (kinds(result), [theme.kind for theme in result.themes]) == (["boilerplate"], ["new"])


def test_a_whole_change_of_subject_is_one_new_and_one_vanished_theme():
    result = compare(messages(400, "billing"), messages(400, "garden"))
    named = {theme.kind: set(theme.words) for theme in result.themes[:2]}
    assert named["new"] <= words_of("garden")
    assert named["vanished"] <= words_of("billing")
