"""Run the example, the tests or a benchmark, or build the manual, each in its own environment.

python3 dev.py example
python3 dev.py test
python3 dev.py docs
python3 dev.py benchmark features.exact
"""

import argparse
import os
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# Without --clean, a page that has not changed would come from the cache, unchecked.
BUILD_MANUAL = "zensical build --strict --clean"
CHECKS = ("ruff check", "ruff format --check", "lint-imports --no-cache", "mypy", BUILD_MANUAL)
TEST_VARIABLES = {
    # The test processes already fill the cores.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # The tests write their files in UTF-8, which is not the default on Windows.
    "PYTHONUTF8": "1",
}


def run(*command):
    if status := subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit(status)


def environment(name, *requirements):
    """The folder of commands of .venv-NAME, with the requirements installed."""
    folder = ROOT / f".venv-{name}"
    commands = folder / ("Scripts" if os.name == "nt" else "bin")
    stamp, wanted = folder / "installed.txt", repr(requirements).encode()
    wanted += (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    # Most installed modules are never imported, so each is compiled on first use and then kept.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print(f"Installing into {folder.name}. This happens once.", file=sys.stderr, flush=True)
        venv.create(folder, with_pip=True, clear=True)
        run(commands / "python", "-m", "pip", "install", "--quiet", "--no-compile", *requirements)
        stamp.write_bytes(wanted)
    return commands


def example():
    commands = environment("example", "--editable", ".")
    study = "study", "examples/footbridge.toml", "--budget", "150", "--report", "report.html"
    run(commands / "landform", *study)


def install():
    return environment("test", "--constraint", "constraints.txt", "--editable", ".[dev]")


def check(commands, line):
    """Run one of the checks. If it fails, print what it found."""
    program, *arguments = line.split()
    done = subprocess.run([commands / program, *arguments], cwd=ROOT, capture_output=True)
    if done.returncode:
        sys.stderr.buffer.write(b"\n" + done.stdout + done.stderr)
        sys.stderr.flush()
    return done.returncode == 0


def test():
    commands = install()
    os.environ.update(TEST_VARIABLES)
    workers = str(min(os.cpu_count() or 1, 4))  # Few, since each loads Torch.
    pytest = [commands / "pytest", "-q", "--numprocesses", workers, "--dist", "worksteal"]
    with ThreadPoolExecutor(1) as beside:
        checks = {line: beside.submit(check, commands, line) for line in CHECKS}
        status = subprocess.run(pytest, cwd=ROOT, check=False).returncode
    if failed := [line for line, passed in checks.items() if not passed.result()]:
        sys.exit(f"These checks failed, as printed above: {', '.join(failed)}")
    sys.exit(status)


def docs(serve):
    import tomllib  # Here, so that an older Python gets as far as the message below.

    # The API reference is read from the source, so landform itself need not be installed.
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    commands = environment("docs", *project["optional-dependencies"]["docs"])
    program, *arguments = ("zensical serve" if serve else BUILD_MANUAL).split()
    run(commands / program, *arguments)


def benchmark(name, options):
    peers = (
        "orivex==0.1.0",
        "cma",
        "smt",
        "openturns",
        "optuna",
        "Py-BOBYQA",
        "SALib",
        "torchjd[quadprog-projector]",
        "highway-env",
        "pandapower",
        "PyNiteFEA",
    )
    commands = environment(
        "benchmark", "--constraint", "constraints.txt", "--editable", ".[all]", *peers
    )
    run(commands / "python", "-m", f"benchmarks.{name}", *options)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("landform needs Python 3.11 or newer")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    jobs = parser.add_subparsers(required=True)
    jobs.add_parser("example", help="study the example simulator").set_defaults(job=example)
    jobs.add_parser("install", help="only make the tests' environment").set_defaults(job=install)
    jobs.add_parser("test", help="lint, check types and test").set_defaults(job=test)
    manual = jobs.add_parser("docs", help="build the manual into site/")
    manual.add_argument("--serve", action="store_true", help="serve it on localhost instead")
    manual.set_defaults(job=docs)
    timing = jobs.add_parser("benchmark", help="run a script in benchmarks/")
    timing.add_argument("name", help="its folder and file, as in features.exact")
    timing.add_argument("options", nargs=argparse.REMAINDER, help="passed on to the script")
    timing.set_defaults(job=benchmark)
    arguments = vars(parser.parse_args())
    arguments.pop("job")(**arguments)
