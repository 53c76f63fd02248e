"""A classifier's score, and lists of words, for the terminal."""

import polars as pl
from rich.console import Group
from rich.table import Table

from wordtide.pte.result import Evaluation
from wordtide.report.numbers import counted, percent
from wordtide.report.terminal import plain

_MOST_CLASSES = 40


def evaluation_view(result: Evaluation, *, held_out: bool = False) -> Group:
    """The headline figures, every row that was not plainly scored, and F1 by class."""
    rows = counted(result.rows, "text")
    if result.folds:
        where = f"Cross-validated accuracy ({result.folds} folds, {rows})"
    else:
        where = f"Accuracy on {rows}" + (" held out in training" if held_out else "")
    remarks = {
        "Left out {} that the model was trained on.": result.trained_on,
        "Left out {} with no label.": result.no_label,
        "Scored {} that the model had read without a label.": result.seen_unlabelled,
        "Counted as wrong {} whose label the model does not know.": result.new_label,
    }
    lines = [
        plain(f"{where}: {result.accuracy:.1%}", "bold"),
        plain(f"Macro F1 {result.macro_f1:.1%}; mean probability {percent(result.confidence)}."),
        *(plain(text.format(counted(count, "row"))) for text, count in remarks.items() if count),
    ]
    classes = result.by_class
    if len(classes) > _MOST_CLASSES:
        classes = classes.sort("f1", maintain_order=True).head(_MOST_CLASSES)
        lines.append(plain(f"The {_MOST_CLASSES} weakest classes (--json has them all):"))
    table = _table("Label", "Texts", "Precision", "Recall", "F1")
    for label, count, *rates in classes.iter_rows():
        table.add_row(plain(label), f"{count:,}", *(f"{rate:.1%}" for rate in rates))
    return Group(*lines, table)


def similar_view(words: pl.DataFrame) -> Table:
    table = _table("Word", "Similarity")
    for word, similarity in words.iter_rows():
        table.add_row(plain(word), f"{similarity:.3f}")
    return table


def predictions_view(texts: pl.Series, predictions: pl.DataFrame) -> Table:
    table = Table(*predictions.columns, "text", box=None, pad_edge=False)
    for text, row in zip(texts, predictions.iter_rows(), strict=True):
        cells = [percent(cell) if i % 2 else cell for i, cell in enumerate(row)]
        table.add_row(*map(plain, cells), plain(" ".join(text[:200].split())[:60]))
    return table


def _table(first: str, *numbers: str) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column(first, overflow="fold")
    for name in numbers:
        table.add_column(name, justify="right")
    return table
