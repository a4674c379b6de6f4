"""Each page in a real browser: on a phone and a desktop, in the dark, and on paper."""

import io
import os
import shutil

import numpy as np
import pypdfium2
import pytest
from chromium import browser
from PIL import Image

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM or os.name != "posix", reason="needs Chromium")
KINDS = "analysis", "boundary", "optimization", "reliability", "twin", "study"
A4_TEXT = 680  # The CSS pixels between the margins.

UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"
# Whatever reaches past the window or its own cell or card, and numbers that break across lines.
CUT_OFF = """(() => {
  const found = [], range = new Range(), width = document.documentElement.clientWidth;
  for (const each of document.body.querySelectorAll('*')) {
    const box = each.getBoundingClientRect();
    if (box.left < 0 || box.right > width || each.scrollWidth > each.clientWidth + 1)
      found.push(each.outerHTML.slice(0, 120));
  }
  for (const each of document.querySelectorAll('td')) {
    range.selectNodeContents(each);
    const lines = new Set([...range.getClientRects()].map(part => part.top));
    if (/^[-\\d.e+]+$/.test(each.textContent) && lines.size > 1)
      found.push(each.textContent);
  }
  return found;
})()"""
TEXTS = """[...document.querySelectorAll('h1, h2, h3, h4, p, li, dt, dd, th, td, .about div')]
  .filter(each => !each.querySelector('details')).map(each => each.textContent)"""
HEADINGS = "[...document.querySelectorAll('h2, h3, h4')].map(each => each.textContent)"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with browser(CHROMIUM, tmp_path_factory.mktemp("profile")) as opened:
        yield opened


def squeezed(text):
    # PDFium gives a hyphen at the end of a line a code of its own.
    return "".join(text.replace("\ufffe", "-").split())


def lightness(tab, selector):
    return np.asarray(Image.open(io.BytesIO(tab.screenshot(selector))).convert("L"))


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_cut_off_and_the_answer_is_on_the_first_screen(tab, pages, kind):
    tab.view(390)
    tab.open(pages[kind])
    assert tab.run("document.querySelector('main').getBoundingClientRect().top") < 480
    tab.run(UNFOLD)
    for width, media in [(390, "screen"), (1280, "screen"), (A4_TEXT, "print")]:
        tab.view(width, media=media)
        assert tab.run(CUT_OFF) == []


@pytest.mark.parametrize("kind", KINDS)
def test_all_of_it_prints_and_no_heading_ends_a_sheet(tab, pages, kind):
    tab.open(pages[kind])
    with pypdfium2.PdfDocument(tab.pdf()) as pdf:
        sheets = [sheet.get_textpage().get_text_range() for sheet in pdf]
    printed = squeezed("".join(sheets))
    assert [text for text in tab.run(TEXTS) if squeezed(text) not in printed] == []
    last_lines = {sheet.splitlines()[-1].strip() for sheet in sheets}
    assert last_lines & set(tab.run(HEADINGS)) == set()


@pytest.mark.parametrize(("kind", "mark"), [("reliability", ".bar div"), ("twin", ".gap i")])
def test_bars_and_dots_show_where_backgrounds_are_dropped(tab, pages, kind, mark):
    tab.open(pages[kind])
    tab.view(800, forced="active")
    assert lightness(tab, mark).mean() < 128
    tab.view(A4_TEXT, media="print")
    tab.run("document.querySelectorAll('*').forEach(each => each.style.background = 'none')")
    assert lightness(tab, mark).mean() < 170


def test_a_page_and_its_plots_are_dark_on_a_dark_screen_but_not_on_paper(tab, pages):
    tab.open(pages["optimization"])
    for media, is_dark in [("screen", True), ("print", False)]:
        tab.view(800, media=media, scheme="dark")
        for selector in ("header", "img"):
            values = lightness(tab, selector)
            assert (np.median(values) < 40) == is_dark
            assert np.ptp(values) > 180
