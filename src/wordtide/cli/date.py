"""`wordtide date`: date undated documents from dated ones."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from wordtide.cli.options import (
    ADVANCED,
    RESEARCH,
    Date,
    DateOrder,
    Encoding,
    Group,
    Id,
    Json,
    Out,
    Report,
    Seed,
    Since,
    Text,
    Until,
    Window,
)
from wordtide.cli.output import note, print_json, say, show
from wordtide.errors import InputError

if TYPE_CHECKING:
    from wordtide.corpus.table import Table
    from wordtide.dating.dater import Dater
    from wordtide.dating.result import Check, Evaluation

app = typer.Typer(no_args_is_help=True, help="Date undated documents, with ranges and evidence.")
_FEW = 3  # documents; up to this many are printed with their evidence


def _research(text: str, **options: Any) -> Any:
    return Option(help=text, rich_help_panel=RESEARCH, **options)


Dated = Annotated[
    str, Argument(metavar="DATED", help="A table of texts and dates, or a folder of documents.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model from `date fit`.")]
By = Annotated[
    str | None,
    Option(metavar="PERIOD", help="day, week, month, quarter, year, decade, or such as '2 weeks'."),
]
Stem = Annotated[
    str | None, Option(metavar="LANGUAGE", help="Stem the words: english, finnish and others.")
]
Catalogue = Annotated[
    Path | None, Option(metavar="FILE", help="A table of the folder's file names and their dates.")
]
Confidence = Annotated[float, Option(help="How often a range should hold.")]
Lines = Annotated[
    bool, Option("--lines", help="Each line of a file is a document.", rich_help_panel=ADVANCED)
]
Method = Annotated[
    str,
    _research("auto, nllr, filtered-nllr, kl, periodic, time-expressions or pte.", metavar="NAME"),
]
Smoothing = Annotated[str | None, _research("For NLLR.", metavar="linear|dirichlet|floor")]
Strength = Annotated[float | None, _research("The strength of the smoothing.")]
TopWords = Annotated[int | None, _research("For NLLR: read only the top words by tf-idf.")]
MergeDigits = Annotated[
    bool, Option("--merge-digits", help="Make all numbers one word.", rich_help_panel=RESEARCH)
]
Filters = Annotated[
    str | None,
    _research(
        "For filtered-nllr, joined by commas: top-words, entropy, interpolation, word-filter, "
        "collocations, pos, senses, concepts; or none. The first five are the default.",
        metavar="NAMES",
    ),
]
WordNet = Annotated[Path | None, _research("For senses and concepts.", metavar="FOLDER")]


@app.command()
def fit(
    context: typer.Context,
    data: Dated,
    model: Annotated[Path, Option(metavar="FILE", help="Where to save the model.")],
    by: By = None,
    catalogue: Catalogue = None,
    text: Text = None,
    date: Date = None,
    group: Group = None,
    stem: Stem = None,
    as_json: Json = False,
    lines: Lines = False,
    since: Since = None,
    until: Until = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    seed: Seed = 0,
    method: Method = "auto",
    smoothing: Smoothing = None,
    strength: Strength = None,
    top_words: TopWords = None,
    merge_digits: MergeDigits = False,
    filters: Filters = None,
    wordnet: WordNet = None,
) -> None:
    """Learn from dated documents."""
    from wordtide.files import check_outputs
    from wordtide.report.dating_words import span_sentences

    dater = _dater(context)
    check_outputs(model, inputs=[catalogue])
    table = _read(data, Window(date, date_order, since, until), lines, encoding, model)
    reading = {"text": text, "date": date, "date_order": date_order, "encoding": encoding}
    dater.fit(table, group=group, catalogue=catalogue, lines=lines, **reading).save(model)
    note(*dater.notes_)
    if as_json:
        print_json({"reference": dater.span_.to_dict(), "notes": dater.notes_})
    else:
        say(*span_sentences(dater.span_), f"Saved {model}.")


@app.command()
def predict(
    model: ModelFile,
    data: Annotated[
        str | None, Argument(metavar="[UNDATED]", help="A folder, a document or a table.")
    ] = None,
    string: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A text to date. Repeatable.")
    ] = None,
    out: Out = None,
    report: Report = None,
    reference: Annotated[
        str | None, Option(metavar="DATED", help="The dated documents, to show the nearest.")
    ] = None,
    catalogue: Catalogue = None,
    not_before: Annotated[
        str | None, Option(metavar="DATE|COLUMN", help="The earliest that it can be.")
    ] = None,
    not_after: Annotated[
        str | None,
        Option(metavar="DATE|COLUMN", help="The latest. 'modified' is each file's timestamp."),
    ] = None,
    confidence: Confidence = 0.8,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add each period's probability to --out.")
    ] = False,
    evidence: Annotated[
        bool, Option("--evidence", help="Add the words that pointed to each date to --out.")
    ] = False,
    text: Text = None,
    id_column: Id = None,
    date: Date = None,
    as_json: Json = False,
    lines: Lines = False,
    date_order: DateOrder = None,
    encoding: Encoding = None,
) -> None:
    """Give each document a period, a date and a range."""
    from wordtide.corpus.read import read_table
    from wordtide.dating.dater import Dater
    from wordtide.files import write_table
    from wordtide.report.dating import explanation_view, predictions_view

    if bool(data) == bool(string):
        raise InputError("Give the documents to date, or --string TEXT, but not both.")
    if evidence and not out:
        raise InputError("--evidence adds columns to a table. Name it with --out.")
    if probabilities and not (out or as_json):
        raise InputError("--probabilities adds columns to a table. Name it with --out.")
    _check(out, report, model, catalogue)
    dater = Dater.load(model)
    table = (
        _read(data, Window(), lines, encoding, out, report) if data else read_table(string or [])
    )
    dated = _read(reference, Window(), False, encoding, out, report) if reference else None
    options: dict[str, Any] = {
        "confidence": confidence,
        "not_before": not_before,
        "not_after": not_after,
        "probabilities": probabilities,
        "text": text,
        "id": id_column,
        "date": date,
        "date_order": date_order,
        "catalogue": catalogue,
        "lines": lines,
        "encoding": encoding,
    }
    # A catalogue may leave only a few of a folder's files to date.
    result = dater.predict(table, **options) if catalogue else None
    in_full = len(result.dates if result else table.frame) <= _FEW and not as_json
    if report or evidence or in_full:
        from wordtide.report.dating_pages import MOST_DOCUMENTS

        most = None if evidence else MOST_DOCUMENTS
        explained = dater.explain(table, reference=dated, most=most, **options)
        result = explained.predictions
    result = result or dater.predict(table, **options)
    if out:
        write_table(explained.with_evidence() if evidence else result.documents, out)
    if report:
        explained.save_report(report)
    note(*result.notes)
    if as_json:
        print_json(result.to_dict())
    else:
        show(explanation_view(explained) if in_full else predictions_view(result), out, report)


@app.command()
def evaluate(
    model: ModelFile,
    data: Dated,
    out: Out = None,
    report: Report = None,
    catalogue: Catalogue = None,
    confidence: Confidence = 0.8,
    text: Text = None,
    date: Date = None,
    as_json: Json = False,
    lines: Lines = False,
    since: Since = None,
    until: Until = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
) -> None:
    """Measure a model on dated documents that it was not fitted on."""
    from wordtide.dating.dater import Dater
    from wordtide.report.dating import evaluation_view

    _check(out, report, model, catalogue)
    dater, table = (
        Dater.load(model),
        _read(data, Window(date, date_order, since, until), lines, encoding, out, report),
    )
    reading = {"text": text, "date": date, "date_order": date_order, "encoding": encoding}
    result = dater.evaluate(
        table, confidence=confidence, catalogue=catalogue, lines=lines, **reading
    )
    _deliver(result, result, out, report, None if as_json else evaluation_view(result))


@app.command()
def check(
    context: typer.Context,
    data: Dated,
    out: Out = None,
    report: Report = None,
    by: By = None,
    catalogue: Catalogue = None,
    confidence: Confidence = 0.8,
    text: Text = None,
    id_column: Id = None,
    date: Date = None,
    group: Group = None,
    stem: Stem = None,
    as_json: Json = False,
    lines: Lines = False,
    since: Since = None,
    until: Until = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    seed: Seed = 0,
    method: Method = "auto",
    smoothing: Smoothing = None,
    strength: Strength = None,
    top_words: TopWords = None,
    merge_digits: MergeDigits = False,
    filters: Filters = None,
    wordnet: WordNet = None,
) -> None:
    """Cross-validate, and list the documents whose stated date looks wrong."""
    from wordtide.report.dating import check_view

    dater = _dater(context)
    _check(out, report, catalogue)
    result = dater.check(
        _read(data, Window(date, date_order, since, until), lines, encoding, out, report),
        group=group,
        confidence=confidence,
        catalogue=catalogue,
        lines=lines,
        text=text,
        id=id_column,
        date=date,
        date_order=date_order,
        encoding=encoding,
    )
    _deliver(result, result.evaluation, out, report, None if as_json else check_view(result))


def _dater(context: typer.Context) -> "Dater":
    """A model with the command's options, which have the same names as its own."""
    from inspect import signature

    from wordtide.dating.dater import Dater

    return Dater(**{name: context.params[name] for name in signature(Dater).parameters})


def _check(out: Path | None, report: Path | None, *inputs: Path | None) -> None:
    from wordtide.files import check_outputs, check_table_format

    check_table_format(out)
    check_outputs(out, report, inputs=inputs)


def _read(
    data: str, window: Window, lines: bool, encoding: str | None, *outputs: Path | None
) -> "Table":
    from wordtide.corpus.archive import read_archive
    from wordtide.corpus.window import narrowed
    from wordtide.files import check_outputs

    table = read_archive(data, lines=lines, encoding=encoding)
    check_outputs(*outputs, inputs=table.files)
    return narrowed(table, *window)


def _deliver(
    result: "Evaluation | Check",
    evaluation: "Evaluation",
    out: Path | None,
    report: Path | None,
    view: Any,
) -> None:
    from wordtide.files import write_table

    if out:
        write_table(evaluation.documents, out)
    if report:
        result.save_report(report)
    note(*evaluation.notes)
    if view is None:
        print_json(result.to_dict())
    else:
        show(view, out, report)
