"""Install landform as users will, in clean environments outside the checkout, and use it there.

python -m benchmarks.installs [PYTHON ...]

Further interpreters, such as the newest, each get the job without extras.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PLOT = "data:image/svg+xml"
WRITE_WORKBOOK = """import sys; sys.path.append("writer")
import pandas as pd; pd.read_csv("runs.csv").to_excel("runs.xlsx", index=False)"""
USES = {
    "parquet": """import contextlib, pandas as pd, landform as lf
with contextlib.suppress(ImportError):
    pd.read_csv("runs.csv").to_parquet("runs.parquet")
assert lf.read_table("runs.parquet").rows""",
    "torch": "import landform as lf; lf.synthesize({'ela_distr.skewness': 1}, [(0, 1)], n=50)",
    "keras": "from landform.neat.keras import NEAT; NEAT()",
    "dask": """from landform.blackbox import dask_executor
try:
    from distributed import LocalCluster
    address = LocalCluster(processes=False, dashboard_address=None).scheduler_address
except ImportError:
    address = "never reached"
with dask_executor(address) as executor:
    assert executor.submit(abs, -1).result() == 1""",
    "iohprofiler": """import ioh, landform as lf
problem = ioh.get_problem(1, 1, 2)
log = ioh.logger.Analyzer([ioh.logger.trigger.ALWAYS], store_positions=True)
problem.attach_logger(log)
problem(lf.sample([(-5, 5)] * 2, 50).tolist())
problem.reset()
log.close()
(row,) = lf.feature_table(log.output_directory + "/IOHprofiler_f1_Sphere.json").rows
assert not row.error, row.error""",
}


def run(python, *arguments, fails=False, folder=None):
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    variables["KERAS_BACKEND"] = "torch"
    command = [python, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=variables, cwd=folder)
    if bool(done.returncode) != fails:
        sys.exit(f"{arguments} ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def install(python, *requirements):
    run(python, "-m", "pip", "install", "--constraint", ROOT / "constraints.txt", *requirements)


def environment(python, *requirements):
    """The interpreter of a new environment."""
    folder = Path(tempfile.mkdtemp(dir=".")).resolve()
    run(python, "-m", "venv", folder)
    install(folder / "bin/python", *requirements)
    return folder / "bin/python"


def print_size(label, python):
    """On disk, in units of 2^20 bytes, with the largest parts."""
    (packages,) = python.parents[1].glob("lib/*/site-packages")
    rows = [line.split("\t") for line in run("du", "-m", "-d", "1", packages).splitlines()]
    (total, _), *parts = sorted(rows, key=lambda row: -int(row[0]))[:15]
    largest = ", ".join(f"{Path(name).name} {size}" for size, name in parts)
    print(f"{label}: {total} MB ({largest})", flush=True)


def processor_time():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def do_the_main_job(label, python):
    """`init`, the study that it suggests, and the analysis of a CSV file and a workbook."""
    landform, folder = python.with_name("landform"), Path(tempfile.mkdtemp(dir="."))
    _, *suggested = run(landform, "init", folder=folder).splitlines()[-1].split()
    start = processor_time()
    run(landform, *suggested, folder=folder)
    seconds = processor_time() - start
    assert PLOT in (folder / "problem.study.html").read_text()
    for table in ("runs.csv", "runs.xlsx"):
        run(landform, "analyze", table, "--report", page := folder / f"{table}.html")
        assert PLOT in page.read_text()
    print(f"{label}: the study took {seconds:.0f} s of processor time", flush=True)


def use(python, extra, *requirements):
    """The extra is named while it is missing, and works once it is installed."""
    assert f'pip install ".[{extra}]"' in run(python, "-c", USES[extra], fails=True)
    install(python, *requirements)
    run(python, "-c", USES[extra])
    print(f"The {extra} extra works, and is named when it is missing", flush=True)


def oldest(requirements):
    return [each.replace(">=", "==") for each in requirements]


def check(further):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
    (wheel,) = Path().resolve().glob("*.whl")
    python = environment(sys.executable, wheel)
    print_size("The plain install", python)
    shutil.copy(ROOT / "examples/footbridge.csv", "runs.csv")
    Path("runs.parquet").touch()
    install(python, "--target", "writer", "openpyxl")
    run(python, "-c", WRITE_WORKBOOK)
    do_the_main_job("From a wheel", python)
    install(python, "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
    do_the_main_job("From git", python)
    for extra in USES:
        use(python, extra, f"{wheel}[{extra}]")
        if extra == "parquet":
            print_size("With PyArrow", python)

    python = environment(sys.executable, wheel, *oldest(PROJECT["dependencies"]))
    do_the_main_job("The oldest declared versions", python)
    for extra in ("parquet", "dask"):
        use(python, extra, *oldest(PROJECT["optional-dependencies"][extra]))
    for python in further:
        do_the_main_job(run(python, "--version").strip(), environment(python, wheel))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        check(sys.argv[1:])
