"""How well `timeline` and `compare --last` do on planted and on real changes.

    python benchmarks/timeline_quality.py DATA {planted,shuffled,news,weeks} [--seeds 100 110]

DATA holds newsgroups.parquet, banking.parquet and finnish_news.parquet.
"""

import argparse
import datetime
import time
from pathlib import Path

import numpy as np
import polars as pl

import wordtide

MONTHS, A_MONTH = 12, 400
START = datetime.date(2024, 1, 1)
COURSES = {
    "step": lambda month, at: 0.05 * (month >= at),
    "burst": lambda month, at: 0.1 * (at <= month < at + 2),
    "trend": lambda month, at: 0.12 * month / (MONTHS - 1),
}
# Subjects of the Finnish news that can be held out and planted.
SUBJECTS = "sähkön hin", "formula", "euroviisu", "resepti", "asunto", "NHL", "eläke", "koira"


def planted(data, seeds):
    posts = pl.read_parquet(data / "newsgroups.parquet").unique("text", maintain_order=True)
    for kind, course in COURSES.items():
        placed, named = [], []
        for seed in seeds:
            random = np.random.default_rng(seed)
            is_new = posts["label"] == random.choice(sorted(set(posts["label"])))
            at = int(random.integers(3, MONTHS - 3))
            months = np.repeat(np.arange(MONTHS), A_MONTH)
            new = random.random(len(months)) < [course(month, at) for month in months]
            parts = [
                posts.filter(is_new == side)
                .sample((new == side).sum(), seed=seed, shuffle=True)
                .with_columns(date=pl.date(START.year, pl.Series(months[new == side] + 1), 15))
                for side in (False, True)
            ]
            top = wordtide.timeline(pl.concat(parts).drop("label"), by="month").changes[:1]
            placed.append(bool(top) and top[0].period.month == at + 1)
            named.append(bool(top) and top[0].kind == kind)
        where = "" if kind == "trend" else f", in the right month {sum(placed)}"
        print(
            f"{kind}: of {len(seeds)} top changes, the right kind {sum(named)}{where}", flush=True
        )


def shuffled(data, seeds):
    news = pl.read_parquet(data / "finnish_news.parquet").filter(pl.col("date").dt.year() < 2021)
    alarms = 0
    for seed in seeds:
        sample = news.sample(3_000, seed=seed).with_columns(pl.col("date").shuffle(seed))
        alarms += bool(wordtide.timeline(sample, by="month").changes)
    print(f"shuffled dates: {alarms} of {len(seeds)} runs report a change")


def news(data, _seeds):
    start = time.perf_counter()
    result = wordtide.timeline(data / "finnish_news.parquet", by="month")
    result.to_html()
    print(f"{result}\n{time.perf_counter() - start:.0f} s with the report")


def weeks(data, seeds, every):
    rows = pl.read_parquet(data / "finnish_news.parquet").select("text", "date")
    queries = pl.read_parquet(data / "banking.parquet")
    week = datetime.timedelta(weeks=1)
    mondays = pl.date_range(datetime.date(2019, 5, 6), rows["date"].max() - week, "1w", eager=True)

    def is_unusual(table, monday):
        past = table.filter(pl.col("date").is_between(monday - 17 * week, monday + week, "left"))
        try:
            return bool(wordtide.compare(past, last="week", as_of=monday + week).unusual)
        except wordtide.InputError as refusal:  # the corpus lacks some days
            print(refusal)
            return False

    for monday in (datetime.date(2020, 3, 9), datetime.date(2022, 2, 21)):
        print(f"week of {monday}: unusual {is_unusual(rows, monday)}", flush=True)
    alerts = [is_unusual(rows, monday) for monday in mondays.gather_every(every)]
    print(f"{sum(alerts)} of {len(alerts)} weeks are unusual", flush=True)
    found = {"a held-out Finnish subject": 0, "an English banking intent": 0}
    for seed in seeds:
        monday = mondays.sample(1, seed=seed)[0]
        subject = pl.col("text").str.contains(f"(?i){SUBJECTS[seed % len(SUBJECTS)]}")
        intent = queries.filter(label=queries["label"].sample(1, seed=seed)[0])
        rest = rows.filter(~subject)
        size = rest["date"].is_between(monday, monday + week, "left").sum() // 9
        for name, topic in zip(found, (rows.filter(subject), intent), strict=True):
            extra = topic.sample(size, seed=seed).select("text", date=monday)
            found[name] += is_unusual(pl.concat([rest, extra]), monday)
    for name, count in found.items():
        print(f"{name} in 10% of a week: unusual in {count} of {len(seeds)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["planted", "shuffled", "news", "weeks"])
    parser.add_argument("--seeds", nargs=2, type=int, default=(100, 110))
    parser.add_argument("--every", type=int, default=1, help="take every nth week")
    arguments = parser.parse_args()
    more = [arguments.every] if arguments.part == "weeks" else []
    globals()[arguments.part](arguments.data, range(*arguments.seeds), *more)
