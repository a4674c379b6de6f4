"""The manual matches the code. Building the site checks the links between its pages."""

import glob
import os
import pkgutil
import re
import runpy
import shlex
import shutil
import tomllib
from importlib import import_module
from pathlib import Path

import ioh
import pandas as pd
import pytest
from pymdownx.slugs import slugify

import landform as lf

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
OUTSIDE_THE_SITE = sorted(ROOT.glob("*.md"))
PAGES = {page.name: page.read_text("utf-8") for page in OUTSIDE_THE_SITE + MANUAL}
PUBLIC_PACKAGES = [
    "landform",
    "landform.boundary",
    "landform.campaign",
    "landform.feedback",
    "landform.neat",
    "landform.neat.torch",
    "landform.optimization",
    "landform.ranking",
    "landform.reliability",
    "landform.report",
]


def blocks(language):
    """By page, its examples in one language, joined."""
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    found = {name: pattern.findall(text) for name, text in PAGES.items()}
    return {name: "\n".join(each) for name, each in found.items() if each}


EXAMPLES = blocks("python")
COMMANDS = {name: code for name, code in blocks("sh").items() if "\nlandform" in f"\n{code}"}
PROBLEMS = blocks("toml")

# tests/neat/keras_suite.py runs that page on each back end.
del EXAMPLES["neat-keras.md"]
# The tutorial's steps build on each other, so one test follows them in order.
TUTORIAL = [each.pop("tutorial.md") for each in (PROBLEMS, COMMANDS, EXAMPLES)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    ignored = shutil.ignore_patterns("*.journal*")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=ignored)
    monkeypatch.chdir(tmp_path)
    return tmp_path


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


def run_python(code, capsys):
    exec(code, {})
    printed = capsys.readouterr().out
    promised = re.findall(r"print\(.*\)  # (.*)", code)
    assert promised
    assert [text for text in promised if text.removesuffix("...") not in printed] == []


def shell_words(line):
    """As a shell splits them, with the patterns that are not in quotes expanded."""
    words = []
    for word in shlex.split(line, comments=True):
        is_pattern = "*" in word and word in line.split()
        words += sorted(glob.glob(word)) if is_pattern else [word]  # noqa: PTH207
    return words


def run_commands(script, command):
    """In this process, since importing the libraries takes longer than most of the commands."""
    for line in script.replace("\\\n", " ").splitlines():
        match shell_words(line):
            case ["cd", path]:
                os.chdir(path)
            case ["landform", *arguments]:
                status, _, errors = command(*arguments)
                assert status == (2 if "# refused" in line else 0), f"{line}\n{errors}"


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run_and_print_what_they_say(page, folder, capsys):
    run_python(EXAMPLES[page], capsys)


@pytest.mark.parametrize("page", COMMANDS)
def test_commands_run(page, readers_files, needs, command):
    if "amplifier" in COMMANDS[page]:
        needs("ngspice")
    run_commands(COMMANDS[page], command)


@pytest.mark.parametrize("page", PROBLEMS)
def test_problem_files_load(page, folder, needs):
    if "ngspice" in PROBLEMS[page]:
        needs("ngspice")
    (path := folder / "examples/amplifier/shown.toml").write_text(PROBLEMS[page])
    assert lf.Problem.load(path).bounds


def test_the_tutorial_can_be_followed(folder, command, capsys):
    problem, commands, example = TUTORIAL
    run_commands(commands, command)
    run_python(example, capsys)
    assert tomllib.loads(problem) == tomllib.loads(Path("design.toml").read_text())
    assert Path("design.study.html").exists()
    # The page's story: the lightest design has about 277 kg, and then fails once in about 74.
    runs = pd.read_csv("runs.csv").query("utilization < 1 and sag_mm < 45")
    assert runs["mass_kg"].min() == pytest.approx(277, rel=0.03)
    assert "is 0.01" in command("reliability", "as_built.toml", "--budget", 40)[1]


def test_a_bare_target_gives_a_twin(folder):
    Path("target.json").write_text(blocks("json")["twins.md"])
    twin = lf.synthesize("target.json")
    assert twin.report.reached and twin.inputs == ("speed", "gap")


def test_the_list_of_features_is_current():
    maker = runpy.run_path(str(ROOT / "docs" / "make_features.py"))
    assert maker["PAGE"].read_text(encoding="utf-8") == maker["render"]()


@pytest.mark.parametrize("package", PUBLIC_PACKAGES)
def test_every_public_name_is_in_the_reference(package):
    entries = re.findall(r"^::: (\S+)", PAGES["api.md"], re.MULTILINE)
    # Keras takes seconds to import. The site's build finds its entries in the source.
    listed = [pkgutil.resolve_name(entry) for entry in entries if ".keras." not in entry]
    module = import_module(package)
    assert [name for name in module.__all__ if getattr(module, name) not in listed] == []


@pytest.mark.parametrize("page", ["architecture.md", "extending.md"])
def test_the_design_pages_name_files_that_exist(page):
    paths = [path for part in ("src", "tests") for path in (ROOT / part).rglob("*")]
    endings = {"/".join(path.parts[-count:]) for path in paths for count in range(1, 5)}
    named = re.findall(r"`([\w/]+(?:\.py|\.html|/))`", PAGES[page])
    assert named
    assert [name for name in named if name.removesuffix("/") not in endings] == []


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("Journal (SQLite)", "runs.journal:FORMAT_VERSION"),
        ("Map (JSON)", "boundary.saving:FORMAT.version"),
        ("Twin (JSON)", "twin.function:FORMAT.version"),
        ("Surrogate (JSON)", "surrogate.surrogate:_FORMAT.version"),
        ("NEAT's Torch checkpoint", "neat.torch.optimizer:FORMAT_VERSION"),
        ("`to_dict()` and `--json`", "result:JSON_VERSION"),
    ],
)
def test_the_versions_of_saved_formats_are_current(name, version):
    current = pkgutil.resolve_name(f"landform.{version}")
    assert f"| {name} | {current} |" in PAGES["architecture.md"]


def test_every_page_is_in_the_navigation_and_the_index():
    pages = {page.name for page in MANUAL}
    assert set(re.findall(r"[\w-]+\.md", (ROOT / "mkdocs.yml").read_text())) == pages
    assert set(re.findall(r"\(([\w-]+\.md)", PAGES["index.md"])) == pages - {"index.md"}


@pytest.mark.parametrize("page", OUTSIDE_THE_SITE, ids=lambda page: page.name)
def test_links_from_outside_the_site_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", PAGES[page.name]):
        target = ROOT / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target.name], re.MULTILINE)
            assert anchor in [slugify(case="lower")(heading, "-") for heading in headings]
