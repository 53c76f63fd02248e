"""`wordtide demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def demo(
    report: Annotated[
        Path, Option("--report", metavar="FILE", help="The report; the timeline goes beside it.")
    ] = Path("wordtide-demo.html"),
) -> None:
    """Compare State of the Union addresses before and after 2001, and trace them from 1790."""
    from wordtide.changes.api import timeline
    from wordtide.cli.output import print_result
    from wordtide.corpus.addresses import state_of_the_union
    from wordtide.corpus.table import Table
    from wordtide.drift.api import compare
    from wordtide.files import check_outputs
    from wordtide.report.comparison_text import comparison_text
    from wordtide.report.timeline_text import timeline_text

    second = report.with_name(f"{report.stem}-timeline{report.suffix}")
    check_outputs(report, second)
    paragraphs = Table(state_of_the_union(), "State of the Union addresses")
    result = compare(paragraphs, since="1981", split_at="2001-09-11", until="2008", id="address")
    result.save_report(report)
    print_result(result, comparison_text, json=False, written=[report])
    print()
    course = timeline(paragraphs, by="decade", group="address", track=["slave*", "tariff*", "job*"])
    course.save_report(second)
    print_result(course, timeline_text, json=False, written=[second])
