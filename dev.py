"""Run the example, the tests or a benchmark, each in an environment of its own.

python3 dev.py example
python3 dev.py test
python3 dev.py benchmark features
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def run(*command):
    if status := subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit(status)


def environment(name, *requirements):
    """The folder of commands of .venv-NAME, with the requirements installed."""
    folder = ROOT / f".venv-{name}"
    commands = folder / ("Scripts" if os.name == "nt" else "bin")
    stamp, wanted = folder / "installed.txt", repr(requirements)
    wanted += (ROOT / "pyproject.toml").read_text() + (ROOT / "constraints.txt").read_text()
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing into {folder.name}. This happens once.", file=sys.stderr, flush=True)
        venv.create(folder, with_pip=True, clear=True)
        run(commands / "python", "-m", "pip", "install", "--quiet", *requirements)
        stamp.write_text(wanted)
    return commands


def example():
    commands = environment("example", "--editable", ".")
    study = "study", "examples/footbridge.toml", "--budget", "150", "--report", "report.html"
    run(commands / "landform", *study)


def test():
    commands = environment("test", "--constraint", "constraints.txt", "--editable", ".[dev]")
    run(commands / "ruff", "check")
    run(commands / "ruff", "format", "--check")
    run(commands / "mypy")
    run(commands / "lint-imports", "--no-cache")
    run(commands / "pytest", "-q", "--numprocesses", "2")


def benchmark(name):
    peers = (
        "orivex==0.1.0",
        "cma",
        "smt",
        "openturns",
        "optuna",
        "Py-BOBYQA",
        "SALib",
        "torchjd[quadprog-projector]",
    )
    commands = environment(
        "benchmark", "--constraint", "constraints.txt", "--editable", ".[all]", *peers
    )
    run(commands / "python", f"benchmarks/{name}.py")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("landform needs Python 3.11 or newer")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    jobs = parser.add_subparsers(required=True)
    jobs.add_parser("example", help="study the example simulator").set_defaults(job=example)
    jobs.add_parser("test", help="lint, check types and test").set_defaults(job=test)
    timing = jobs.add_parser("benchmark", help="run a script in benchmarks/")
    timing.add_argument("name")
    timing.set_defaults(job=benchmark)
    arguments = vars(parser.parse_args())
    arguments.pop("job")(**arguments)
