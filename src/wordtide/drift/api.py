"""`compare`: from files or data frames to a result."""

import datetime
from dataclasses import replace
from typing import Any

from wordtide.batches import one_blas_thread
from wordtide.corpus.read import Source, read_table
from wordtide.corpus.table import Table
from wordtide.corpus.window import Day
from wordtide.drift.analysis import analyse
from wordtide.drift.columns import by_segment, watch_column, without_rare_labels
from wordtide.drift.detector import Detector, choose_detector
from wordtide.drift.explain import explain
from wordtide.drift.history import with_history
from wordtide.drift.pool import Names, as_list, build_pool
from wordtide.drift.result import Comparison
from wordtide.drift.selection import select_rows
from wordtide.drift.settings import Settings
from wordtide.errors import InputError


def compare(
    reference: Source,
    current: Source | None = None,
    *,
    text: Names = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    ignore: Names = None,
    split_at: Day = None,
    last: str | None = None,
    baseline: int = 4,
    as_of: Day = None,
    since: Day = None,
    until: Day = None,
    segment: str | None = None,
    watch: Names = None,
    fdr: float = 0.1,
    alpha: float = 0.05,
    seed: int = 0,
    examples: bool = True,
    embed: Any = None,
    detector: str | Detector | None = None,
    rule: str = "calibrated",
    reduce: str = "pca",
    explainer: str = "change",
    encoding: str | None = None,
    date_order: str | None = None,
) -> Comparison:
    """Say whether two sets of texts differ, which documents drifted, and in what words.

    Args:
        reference: The earlier texts: a path, a list of strings, or pandas or Polars data.
        current: The later texts. Leave it out to cut one table with `split_at` or `last`.
        text: The text column, or several to join. By default it is found.
        id: The column that names each document in the report.
        date: The date column. By default it is found when it is needed.
        group: Rows that share this column count as one document. By default a column named as
            a thread or conversation id is taken; "none" takes no column.
        ignore: Regular expressions to remove from every text first.
        split_at: Rows from this date on are current, and earlier ones are the reference.
        last: A period, such as "week". The last complete one before `as_of` (today) is compared
            with the `baseline` periods before it, and the result says if it is `unusual`.
        since, until: Leave out the rows before or after these dates.
        segment: A column, such as a channel, by which to show where the change sits.
        watch: Columns, such as a model's confidence, to show in both sets and in each theme.
        fdr: The part of the flags that may be false, on average.
        alpha: How often sets that do not differ may be said to.
        seed: The seed of every random choice.
        examples: If false, only `Comparison.table` holds any document's text.
        embed: Vectors to use beside the words: "minilm", "lsa", "doc2vec", a hub name, a model,
            a column, or an array for each set.
        detector: "hyperbox" or "polygon", with their `rule` and `reduce`, or a `Detector`.
        explainer: What weighs the word cloud: "change", "counts" or "tfidf".
        encoding: The files' encoding, if it is not detected.
        date_order: "dmy" or "mdy", where a date column does not settle it.

    Example:
        >>> result = compare("march.csv", "april.csv")  # doctest: +SKIP
        >>> result.drift, result.themes[0].words  # doctest: +SKIP
    """
    if detector is None and (rule, reduce) != ("calibrated", "pca"):
        raise InputError("--rule and --reduce need --detector hyperbox or --detector polygon.")
    chosen = None if detector is None else choose_detector(detector, rule=rule, reduce=reduce)
    settings = Settings(fdr, alpha, seed, examples, chosen, explainer)
    if (current is not None) + (split_at is not None) + (last is not None) != 1:
        raise InputError("Give two sets of texts, or one table with either --split-at or --last.")
    if current is None:
        tables = [read_table(reference, encoding=encoding)]
    else:
        tables = read_sets(reference, current, encoding)
    selection = select_rows(
        tables,
        date=date,
        order=date_order,
        split_at=split_at,
        last=last,
        baseline=baseline,
        as_of=as_of or datetime.date.today(),
        since=since,
        until=until,
    )
    pool = build_pool(tables, text=text, id=id, group=group, ignore=ignore, embed=embed, seed=seed)
    pool = replace(pool, notes=pool.notes + selection.notes)
    rows = selection.reference, selection.current
    columns = [pool.strings(name) for name in filter(None, [segment, *as_list(watch)])]
    if not examples:
        columns = list(map(without_rare_labels, columns))
    with one_blas_thread():
        analysis = analyse(pool, *rows, settings)
        result = explain(pool, analysis, rows, selection.names, settings)
        if segment:
            found = by_segment(columns.pop(0), analysis, settings.alpha)
            result = replace(result, segments=found)
        if selection.recent:
            result = with_history(result, pool, analysis, selection.recent, seed)
    return replace(result, watched=tuple(watch_column(c, analysis, rows) for c in columns))


def read_sets(reference: Source, current: Source, encoding: str | None) -> list[Table]:
    if all(isinstance(source, str) and source == "-" for source in (reference, current)):
        raise InputError("Only one of the two sets can come from standard input.")
    return [
        read_table(reference, name="the reference", encoding=encoding),
        read_table(current, name="the current set", encoding=encoding),
    ]
