"""The manual matches the code."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {p.name: p for p in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
EXAMPLES = {
    name: blocks
    for name, page in PAGES.items()
    if name != "neat-keras.md"  # Run on each back end by tests/neat/keras_suite.py.
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


def test_the_feature_reference_is_current():
    maker = runpy.run_path(str(ROOT / "docs" / "make_features.py"))
    assert maker["PAGE"].read_text(encoding="utf-8") == maker["render"]()


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(EXAMPLES[page])
    exec(code, {})
    printed = capsys.readouterr().out
    promised = re.findall(r"print\(.*\)  # (.*)", code)
    assert promised
    assert [text for text in promised if text.removesuffix("...") not in printed] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[#)]", PAGES[page].read_text(encoding="utf-8"))
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []
