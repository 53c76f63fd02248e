"""`wordtide pte`: classify and embed texts with few labels."""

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
    Json,
    Out,
    Seed,
    Since,
    Text,
    Until,
    Window,
)
from wordtide.cli.output import note, print_json, say, show
from wordtide.errors import InputError, listed

if TYPE_CHECKING:
    import polars as pl

    from wordtide.corpus.table import Table
    from wordtide.pte.model import Model

app = typer.Typer(
    no_args_is_help=True, help="Classify and embed texts, from a few labels and many without."
)
_PREVIEW = 20  # rows


def _tuning(text: str, panel: str = ADVANCED, **options: Any) -> Any:
    return Option(help=text, rich_help_panel=panel, **options)


Data = Annotated[str, Argument(metavar="TEXTS", help="A table, a text file, a folder, or -.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model from `pte fit`.")]
Label = Annotated[
    str | None,
    Option(metavar="COLUMN", help="The label column, if it is not called label."),
]
VectorsOut = Annotated[
    Path,
    Option(
        "--out", metavar="FILE", help="word2vec text (.vec, .txt), its binary (.bin), or a table."
    ),
]
Dimensions = Annotated[int, _tuning("The length of a vector.")]
Threads = Annotated[int | None, _tuning("Training threads. With 1, a seed repeats exactly.")]
Negatives = Annotated[int, _tuning("Negative samples for each edge.", RESEARCH)]
Samples = Annotated[int | None, _tuning("Edges to draw, if not chosen from the data.", RESEARCH)]
Rate = Annotated[float | None, _tuning("The first learning rate.", RESEARCH)]


@app.command()
def fit(
    data: Data,
    model: Annotated[Path, Option(metavar="FILE", help="Where to save the model.")],
    label: Label = None,
    unlabelled: Annotated[
        list[str] | None,
        Option("--unlabelled", "--unlabeled", metavar="TEXTS", help="More texts. Repeatable."),
    ] = None,
    text: Text = None,
    group: Group = None,
    as_json: Json = False,
    dimensions: Dimensions = 100,
    min_count: Annotated[int | None, _tuning("How often a word must occur.")] = None,
    folds: Annotated[int | None, _tuning("Validation folds. 0 also skips calibration.")] = None,
    threads: Threads = None,
    seed: Seed = 0,
    date: Date = None,
    since: Since = None,
    until: Until = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    preset: Annotated[
        str, _tuning("paper is the published method.", RESEARCH, metavar="default|paper")
    ] = "default",
    networks: Annotated[
        str, _tuning("Any of word-word, word-document and word-label.", RESEARCH)
    ] = "ww,wd,wl",
    schedule: Annotated[
        str | None, _tuning("When labels come in.", RESEARCH, metavar="joint|pretrain")
    ] = None,
    window: Annotated[int, _tuning("How far apart linked words may be.", RESEARCH)] = 5,
    negatives: Negatives = 5,
    samples: Samples = None,
    rate: Rate = None,
) -> None:
    """Learn word vectors and a classifier. Rows with an empty label count as unlabelled."""
    from dataclasses import replace

    import polars as pl

    from wordtide.corpus.labelled import labels_of, text_columns_for
    from wordtide.files import check_outputs
    from wordtide.pte.fitting import fit_model
    from wordtide.pte.labels import blank_as_null
    from wordtide.pte.settings import Settings
    from wordtide.report.numbers import counted
    from wordtide.report.pte import evaluation_view

    settings = Settings(
        preset=preset,
        networks=networks,
        schedule=schedule,
        dimensions=dimensions,
        negatives=negatives,
        window=window,
        samples=samples,
        rate=rate,
        min_count=min_count,
        folds=folds,
        threads=threads,
        seed=seed,
    )
    check_outputs(model)
    table = _read(data, Window(date, date_order, since, until), encoding)
    others = [_read(source, Window(), encoding) for source in unlabelled or []]
    check_outputs(model, inputs=[file for each in (table, *others) for file in each.files])
    label = label or table.find("label")
    columns = text_columns_for(table, text, (), label=label)
    texts = pl.concat(
        [table.texts(columns)]
        + [other.texts(text_columns_for(other, text, columns)) for other in others]
    )
    labels = blank_as_null(labels_of(table, label)) if label else pl.Series(dtype=pl.String)
    if label and not labels.count():
        raise InputError(f"Column {label!r} of {table.name} is empty in every row. Check --label.")
    group = group or table.group_column()
    groups = table.strings(group) if group else None
    fitted, validation = fit_model(texts, labels, settings, groups)
    replace(fitted, text_columns=tuple(columns)).save(model)

    if not label and table.frame.width > len(columns):
        note(f"No --label, so this model only embeds. The columns: {listed(table.frame.columns)}.")
    if label and group:
        note(f"Rows with the same {group!r} were held out together.")
    if label and validation is None:
        note("No text could be held out, so the probabilities are not calibrated.")
    if fitted.wordless:
        note(f"Left out {counted(fitted.wordless, 'row')} with no word to learn from.")
    summary = {
        "labelled": labels.count(),
        "unlabelled": len(texts) - labels.count(),
        "classes": len(fitted.classes),
        "words": len(fitted.words),
    }
    if as_json:
        print_json(summary | {"validation": validation and validation.to_dict()})
        return
    line = "{labelled:,} labelled texts in {classes:,} classes, {unlabelled:,} unlabelled, "
    say((line + "{words:,} words.").format(**summary) + f" Saved {model}.")
    if validation:
        show(evaluation_view(validation, held_out=True))


@app.command()
def predict(
    model: ModelFile,
    data: Data,
    out: Out = None,
    top: Annotated[int, Option(min=1, help="How many labels to give each text.")] = 1,
    text: Text = None,
    date: Date = None,
    since: Since = None,
    until: Until = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
) -> None:
    """Add the likeliest label and its probability to each row."""
    from wordtide.files import add_columns, write_table
    from wordtide.pte.apply import predictions
    from wordtide.report.numbers import counted
    from wordtide.report.pte import predictions_view

    fitted, table, texts = _open(
        model, data, text, Window(date, date_order, since, until), encoding, out
    )
    ours, unknown = predictions(fitted, texts if out else texts.head(_PREVIEW), top)
    if unknown:
        note(f"{counted(unknown, 'text')} had no known word, and got the commonest label.")
    if out:
        write_table(add_columns(table.frame, ours), out)
        say(f"Wrote {counted(len(texts), 'row')} to {out}.")
    else:
        show(predictions_view(texts.head(_PREVIEW), ours))
        if len(texts) > _PREVIEW:
            say(f"These are the first {_PREVIEW} of {len(texts):,} rows. --out writes them all.")


@app.command()
def evaluate(
    model: ModelFile,
    data: Data,
    label: Label = None,
    text: Text = None,
    as_json: Json = False,
    date: Date = None,
    since: Since = None,
    until: Until = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
) -> None:
    """Score the model on labelled texts, leaving out those that it was trained on."""
    from wordtide.corpus.labelled import labels_of
    from wordtide.pte import apply
    from wordtide.report.pte import evaluation_view

    fitted, table, texts = _open(
        model, data, text, Window(date, date_order, since, until), encoding
    )
    fitted.require_classifier()
    label = label or table.find(fitted.classes.name) or table.find("label")
    if not label:
        raise InputError(f"Name the labels with --label, among {listed(table.frame.columns)}.")
    result = apply.evaluate(fitted, texts, labels_of(table, label))
    if as_json:
        print_json(result.to_dict())
    else:
        show(evaluation_view(result))


@app.command()
def embed(
    model: ModelFile,
    data: Data,
    out: Annotated[Path, Option(metavar="FILE", help="A table, or .npy for the bare array.")],
    text: Text = None,
    date: Date = None,
    since: Since = None,
    until: Until = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
) -> None:
    """Add each text's vector to its row, in the columns v0, v1 and so on."""
    from wordtide.pte.export import write_text_vectors
    from wordtide.report.numbers import counted

    fitted, table, texts = _open(
        model, data, text, Window(date, date_order, since, until), encoding, out, also=".npy"
    )
    vectors = fitted.embed(texts)
    write_text_vectors(table.frame, vectors, out)
    if unknown := int((~vectors.any(axis=1)).sum()):
        note(f"{counted(unknown, 'text')} had no known word, and got zeros.")
    say(f"Wrote {counted(len(texts), 'vector')} to {out}.")


@app.command()
def similar(
    model: ModelFile,
    words: Annotated[list[str], Argument(metavar="WORDS", help="A word or a phrase.")],
    top: Annotated[int, Option(min=1, help="How many words to list.")] = 10,
    as_json: Json = False,
) -> None:
    """List the words whose vectors are nearest to a word or phrase."""
    from wordtide.pte.model import Model
    from wordtide.report.pte import similar_view

    nearest = Model.load(model).similar(" ".join(words), top)
    if as_json:
        print_json({"similar": nearest.to_dicts()})
    else:
        show(similar_view(nearest))


@app.command()
def export(model: ModelFile, out: VectorsOut) -> None:
    """Write the word vectors in word2vec's format, which gensim loads."""
    from wordtide.files import check_outputs
    from wordtide.pte.export import write_vectors
    from wordtide.pte.model import Model
    from wordtide.report.numbers import counted

    check_outputs(out, inputs=[model])
    fitted = Model.load(model)
    write_vectors(fitted.words, fitted.embedding.vectors, out)
    say(f"Wrote {counted(len(fitted.words), 'word vector')} to {out}.")


@app.command()
def graph(
    edges: Annotated[
        str, Argument(metavar="EDGES", help="Rows of source, target, and perhaps weight and type.")
    ],
    out: VectorsOut,
    source: Annotated[str | None, Option(metavar="COLUMN", help="Where edges start.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="Where edges end.")] = None,
    weight: Annotated[str | None, Option(metavar="COLUMN", help="Their weights.")] = None,
    edge_type: Annotated[
        str | None, Option("--type", metavar="COLUMN", help="Their types, which take turns.")
    ] = None,
    directed: Annotated[bool, Option("--directed", help="Tell an edge from its reverse.")] = False,
    header: Annotated[bool | None, _tuning("Whether the first row names the columns.")] = None,
    dimensions: Dimensions = 100,
    threads: Threads = None,
    seed: Seed = 0,
    encoding: Encoding = None,
    negatives: Negatives = 5,
    samples: Samples = None,
    rate: Rate = None,
) -> None:
    """Embed the nodes of any weighted graph."""
    from wordtide.corpus.edges import read_edges
    from wordtide.files import check_outputs
    from wordtide.pte.graph import train_graph
    from wordtide.pte.settings import Settings
    from wordtide.report.numbers import counted

    settings = Settings(
        preset="paper",
        dimensions=dimensions,
        negatives=negatives,
        samples=samples,
        rate=rate,
        threads=threads,
        seed=seed,
    )
    check_outputs(out)
    columns = {"source": source, "target": target, "weight": weight, "edge_type": edge_type}
    table = read_edges(edges, **columns, header=header, encoding=encoding)
    check_outputs(out, inputs=table.files)
    note(*table.notes)
    result = train_graph(table, settings, directed=directed)
    result.save(out)
    sizes = counted(len(result.nodes), "node"), counted(len(table.frame), "edge")
    say(f"Wrote the vectors of {sizes[0]}, from {sizes[1]}, to {out}.")


def _read(source: str, window: Window, encoding: str | None) -> "Table":
    from wordtide.corpus.labelled import read_labelled
    from wordtide.corpus.window import narrowed

    table = narrowed(read_labelled(source, encoding=encoding), *window)
    note(*table.notes)
    return table


def _open(
    model: Path,
    data: str,
    text: list[str] | None,
    window: Window,
    encoding: str | None,
    out: Path | None = None,
    also: str | None = None,
) -> tuple["Model", "Table", "pl.Series"]:
    """Check the output, which is a table or `also`, and read the model and the texts."""
    from wordtide.corpus.labelled import text_columns_for
    from wordtide.files import check_outputs, check_table_format
    from wordtide.pte.model import Model

    if out and out.suffix.lower() != also:
        check_table_format(out)
    check_outputs(out, inputs=[model])
    fitted, table = Model.load(model), _read(data, window, encoding)
    check_outputs(out, inputs=table.files)
    return fitted, table, table.texts(text_columns_for(table, text, fitted.text_columns))
