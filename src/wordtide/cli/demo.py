"""`wordtide demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def demo(
    report: Annotated[
        Path, Option("--report", metavar="FILE", help="Where to write the report.")
    ] = Path("wordtide-demo.html"),
) -> None:
    """Compare real texts, State of the Union addresses before and after 2001."""
    from wordtide.cli.output import print_result
    from wordtide.corpus.addresses import state_of_the_union
    from wordtide.drift.api import compare
    from wordtide.files import check_outputs
    from wordtide.report.comparison_text import comparison_text

    check_outputs(report)
    paragraphs = state_of_the_union()
    result = compare(paragraphs, split_at="2001-09-11", since="1975", group="address", id="address")
    result.save_report(report)
    print_result(result, comparison_text, json=False, written=[report])
