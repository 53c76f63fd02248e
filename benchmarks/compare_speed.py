"""`wordtide compare` beside Evidently, as whole processes that each write an HTML report.

    python benchmarks/compare_speed.py FOLDER PYTHON [--cases amore-1 small-sets]

FOLDER holds `cases.py` and `data/`. PYTHON is an interpreter that has Evidently installed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EVIDENTLY = """
import sys
import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.metrics import ValueDrift

reference, current = (
    Dataset.from_pandas(pd.read_parquet(path), DataDefinition(text_columns=["text"]))
    for path in sys.argv[1:3]
)
Report([ValueDrift(column="text")]).run(current, reference).save_html(sys.argv[3])
"""


def run(command):
    """Seconds and peak megabytes of a process."""
    start = time.perf_counter()
    quiet = os.environ | {"DO_NOT_TRACK": "1"}
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("python")
    parser.add_argument("--cases", nargs="+", default=["amore-1", "small-sets"])
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    wordtide = [sys.executable, "-m", "wordtide"]
    print(f"--help: {statistics.median(run([*wordtide, '--help'])[0] for _ in range(5)):.2f} s")
    for case in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            run(
                [sys.executable, arguments.folder / "cases.py", case, "--seed=100", "--out", folder]
            )
            *sets, report = (
                f"{folder}/{name}" for name in ("reference.parquet", "current.parquet", "r.html")
            )
            commands = {
                "wordtide": [*wordtide, "compare", *sets, "--report", report],
                "Evidently": [arguments.python, "-c", EVIDENTLY, *sets, report],
            }
            turns = [list(map(run, commands.values())) for _ in range(arguments.repeats)]
        seconds = [statistics.median(turn[i][0] for turn in turns) for i in (0, 1)]
        each = (
            f"{name} {seconds[i]:.2f} s, {turns[0][i][1]:.0f} MB" for i, name in enumerate(commands)
        )
        print(f"{case}: {'; '.join(each)}; {seconds[1] / seconds[0]:.2f}x")


if __name__ == "__main__":
    main()
