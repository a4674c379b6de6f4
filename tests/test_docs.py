"""The manual matches the code."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import ioh
import pandas as pd
import pytest

import landform as lf

ROOT = Path(__file__).parents[1]
PAGES = {p.name: p for p in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(language):
    """By page, its examples in one language, joined."""
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    found = {name: pattern.findall(page.read_text("utf-8")) for name, page in PAGES.items()}
    return {name: "\n".join(each) for name, each in found.items() if each}


# tests/neat/keras_suite.py runs that page on each back end.
EXAMPLES = {name: code for name, code in blocks("python").items() if name != "neat-keras.md"}
COMMANDS = {name: code for name, code in blocks("sh").items() if "\nlandform" in f"\n{code}"}
PROBLEMS = blocks("toml")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    ignored = shutil.ignore_patterns("*.journal*")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=ignored)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("script", ["make_features.py", "make_api.py"])
def test_the_generated_pages_are_current(script):
    maker = runpy.run_path(str(ROOT / "docs" / script))
    assert maker["PAGE"].read_text(encoding="utf-8") == maker["render"]()


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run_and_print_what_they_say(page, folder, capsys):
    code = EXAMPLES[page]
    exec(code, {})
    printed = capsys.readouterr().out
    promised = re.findall(r"print\(.*\)  # (.*)", code)
    assert promised
    assert [text for text in promised if text.removesuffix("...") not in printed] == []


@pytest.fixture
def readers_files(folder):
    """The files that the manual takes its reader to have."""
    runs = pd.read_csv("examples/footbridge.csv")[:200]
    Path("runs").mkdir()
    for path in ("runs.csv", "runs/a.csv", "runs/b.csv"):
        runs.to_csv(path, index=False)
    runs.insert(0, "instance", runs.index % 2)
    runs.insert(0, "function", 1)
    runs.to_csv("all_runs.csv", index=False)
    problem = ioh.get_problem(1, 1, 2)
    log = ioh.logger.Analyzer([ioh.logger.trigger.ALWAYS], root=str(folder), store_positions=True)
    problem.attach_logger(log)
    problem(lf.sample([(-5, 5)] * 2, 50, rng=0).tolist())
    problem.reset()
    log.close()


@pytest.mark.parametrize("page", COMMANDS)
def test_commands_run(page, readers_files, needs):
    if "amplifier" in COMMANDS[page]:
        needs("ngspice")
    script = [f'landform() {{ {shlex.quote(sys.executable)} -m landform "$@"; }}']
    for line in COMMANDS[page].splitlines():
        if line.startswith(("landform", "cd ")):
            refused = "# refused" in line
            script.append(f"{line.partition('#')[0]} && exit 1 || test $? = 2" if refused else line)
    done = subprocess.run(["sh", "-ec", "\n".join(script)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PROBLEMS)
def test_problem_files_load(page, folder, needs):
    if "ngspice" in PROBLEMS[page]:
        needs("ngspice")
    (path := folder / "examples/amplifier/shown.toml").write_text(PROBLEMS[page])
    assert lf.Problem.load(path).bounds


def test_a_bare_target_gives_a_twin(folder):
    Path("target.json").write_text(blocks("json")["twins.md"])
    twin = lf.synthesize("target.json")
    assert twin.report.reached and twin.inputs == ("speed", "gap")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[#)]", PAGES[page].read_text(encoding="utf-8"))
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []
