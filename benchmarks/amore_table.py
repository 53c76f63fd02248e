"""The paper's Table 1 on a benchmark set, as Markdown.

    python benchmarks/amore_table.py SET doc2vec minilm
    python benchmarks/amore_table.py SET doc2vec minilm bert --sample 500

SET is a folder with reference.parquet, current.parquet and truth.parquet.
"""

import argparse

import polars as pl

from wordtide import amore

COLUMNS = "embedder detector rule detected tp fp tn accuracy f1 average_precision".split()  # noqa: SIM905


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set")
    parser.add_argument("embedders", nargs="+")
    parser.add_argument("--sample", type=int)
    args = parser.parse_args()
    rules = ["paper", "inside", "calibrated"]
    table = amore.evaluate(args.set, embed=args.embedders, rule=rules, sample=args.sample).table
    print("|", " | ".join(COLUMNS), "|\n|" + "---|" * len(COLUMNS))
    for row in table.select(COLUMNS).rows():
        cells = (f"{v:.3f}" if isinstance(v, float) else "" if v is None else str(v) for v in row)
        print("|", " | ".join(cells), "|")
    boxes = table.filter(pl.col("detector") == "hyperbox")["f1"].max()
    for rule, f1 in table.filter(embedder="words").select("rule", "f1").rows():
        print(f"F1 of the default, {rule}: {f1 / boxes:.1f} times the best Hyperboxes run's")


if __name__ == "__main__":
    main()
