from itertools import combinations
from xml.etree import ElementTree

import pytest

from wordtide import InputError
from wordtide.report.cloud import cloud_svg, save_cloud

WORDS = ["refund", "退款", "การคืนเงิน", "возврат", "استرداد", "hyvityspyyntö", "WWWWW", "illicit"]
WEIGHTS = {word: 1 / (1 + n) for n, word in enumerate([*WORDS, *(f"word{n}" for n in range(80))])}


def test_sizes_follow_weights_and_markup_stays_text():
    hostile = '<script>"&\x00\ud800'
    svg = cloud_svg({"big": 4, hostile: 1, "fell": -3, "nan": float("nan"), "": 9})
    sizes = {mark.text: float(mark.get("font-size")) for mark in ElementTree.fromstring(svg)}
    assert sizes == {"big": 76, '<script>"&': 38}
    assert len(ElementTree.fromstring(cloud_svg({}))) == 0


@pytest.mark.parametrize("width", [1280, 390])
def test_no_words_overlap_in_a_browser(open_report, tmp_path, width):
    (tmp_path / "cloud.html").write_text(f"<meta charset=utf-8>{cloud_svg(WEIGHTS)}")
    page = open_report(tmp_path / "cloud.html", width)
    assert page.locator("text").all_text_contents()[:8] == WORDS
    boxes = page.locator("text").evaluate_all(
        """marks => marks.map(mark => {
            const {x, width} = mark.getBBox(), size = +mark.getAttribute("font-size");
            const y = +mark.getAttribute("y");
            return [x, y - 0.8 * size, x + width, y + 0.2 * size];
        })"""
    )
    assert len(boxes) == 60
    assert all(x0 >= 0 and y0 >= 0 and x1 <= 800 and y1 <= 400 for x0, y0, x1, y1 in boxes)
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_saving(tmp_path):
    save_cloud(WEIGHTS, tmp_path / "cloud.svg")
    save_cloud(WEIGHTS, tmp_path / "cloud.PNG")
    save_cloud({}, tmp_path / "blank.png")
    assert (tmp_path / "cloud.svg").read_text() == cloud_svg(WEIGHTS)
    picture = (tmp_path / "cloud.PNG").read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert len(picture) > 2 * (tmp_path / "blank.png").stat().st_size
    with pytest.raises(InputError, match=r"\.png or \.svg"):
        save_cloud(WEIGHTS, tmp_path / "cloud.jpg")
