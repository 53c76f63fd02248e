import polars as pl
import pytest
from markdown_it import MarkdownIt
from texts import messages

from wordtide import compare
from wordtide.drift.excerpts import highlight

MARKUP = "<img src=x onerror=alert(1)></script> [link](http://example.com) *b* \x1b[31m @here"


@pytest.fixture(scope="module")
def result():
    new = [f"{MARKUP} {text}" for text in messages(60, "outage")] + messages(40, "garden")
    column = "<b>text</b>"
    frames = (
        pl.DataFrame({column: texts}) for texts in (messages(500), messages(400, seed=1) + new)
    )
    return compare(*frames)


@pytest.mark.parametrize("width", [1280, 375])
def test_report_in_a_browser(result, open_report, tmp_path, width):
    result.save_report(tmp_path / "report.html")
    page = open_report(tmp_path / "report.html", width)
    assert page.inner_text("h1").startswith("The texts changed")
    assert page.locator(".theme").count() == page.locator(".map circle").count() == 2
    assert page.locator("img").count() == 0
    assert "<img src=x onerror=alert(1)></script>" in page.inner_text("#list")
    assert "'<b>text</b>'" in page.inner_text("main")
    assert f"{result.left_out} more documents" in page.inner_text("main")

    shown = page.locator("#list li:visible")
    assert shown.count() == len(result.excerpts)
    page.fill("#search", "COMPOST")
    assert shown.count() == sum("compost" in "".join(e.parts) for e in result.excerpts) > 0
    page.click("[data-show='1']")
    assert shown.count() == sum(excerpt.theme == 1 for excerpt in result.excerpts)


def test_every_notable_document_is_shown_or_counted(result):
    notable = result.documents.filter(pl.col("drifted") | pl.col("theme").is_not_null())
    assert len(notable) == result.left_out + sum(excerpt.copies for excerpt in result.excerpts)


def test_notebook_view_is_sandboxed(result, open_report, tmp_path):
    (tmp_path / "cell.html").write_text(
        f"<meta charset=utf-8><link rel=icon href=data:,>{result._repr_html_()}"
    )
    page = open_report(tmp_path / "cell.html")
    assert page.get_attribute("iframe", "sandbox") == "allow-scripts"
    assert page.frame_locator("iframe").locator("h1").inner_text().startswith("The texts changed")


def test_markdown_quotes_only_on_request_and_as_typed(result):
    assert "alert(1)" not in result.to_markdown()
    html = MarkdownIt().render(result.to_markdown(quote=True))
    assert (
        "&lt;img src=x onerror=alert(1)&gt;&lt;/script&gt; [link](http://example.com) *b*" in html
    )
    assert not any(piece in html for piece in ("<img", "<a ", "<b>", "@here", "\x1b"))


def test_terminal_escapes_do_nothing(result):
    assert "onerror" in str(result)
    assert "\x1b" not in str(result)


def test_report_stays_small_with_huge_documents():
    huge = [text + " lorem" * 20_000 for text in messages(30, "outage")]
    result = compare(messages(200), messages(170, seed=1) + huge)
    assert result.excerpts
    assert len(result.to_html().encode()) < 300_000


def test_highlights_on_paper():
    parts = highlight("The e-mail Server; servers 服务器崩溃", ["server", "e mail", "崩溃"])
    assert parts == ("The ", "e-mail", " ", "Server", "; servers 服务器", "崩溃", "")
    parts = highlight("a " * 500 + "crash " + "b " * 500, ["crash"])
    assert (parts[0][0], parts[1], parts[2][-1]) == ("…", "crash", "…")
