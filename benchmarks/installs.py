"""Install landform as users will, in clean environments outside the checkout, and use it there.

python benchmarks/installs.py [PYTHON ...]

Further interpreters, such as the newest, each get the job without extras.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
STUDY = "-m", "landform", "study", "footbridge.toml", "--budget", "400", "--fresh"
USES = {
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


def run(python, *arguments, fails=False):
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | {
        "KERAS_BACKEND": "torch"
    }
    done = subprocess.run([python, *arguments], capture_output=True, text=True, env=variables)
    if bool(done.returncode) != fails:
        sys.exit(f"{arguments} ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def installed(label, python, *requirements):
    """A new environment in which the study has run."""
    folder = Path(tempfile.mkdtemp(dir=".")).resolve()
    run(python, "-m", "venv", folder)
    run(python := folder / "bin/python", "-m", "pip", "install", *requirements)
    start = time.perf_counter()
    printed = " ".join(run(python, *STUDY).split())
    assert "of the box fails" in printed and ".[torch]" in printed, printed
    print(f"{label}: the first study took {time.perf_counter() - start:.0f} s", flush=True)
    return python


def check(further):
    for name in ("footbridge.py", "footbridge.toml"):
        shutil.copy(ROOT / "examples" / name, name)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
    (wheel,) = Path().resolve().glob("*.whl")
    python = installed("From a wheel", sys.executable, wheel)
    for extra, code in USES.items():
        assert f'pip install ".[{extra}]"' in run(python, "-c", code, fails=True)
    for extra, code in USES.items():
        run(python, "-m", "pip", "install", "-c", ROOT / "constraints.txt", f"{wheel}[{extra}]")
        run(python, "-c", code)
        print(f"The {extra} extra works, and is named when it is missing", flush=True)
    installed("From git", sys.executable, f"git+{ROOT.as_uri()}")
    oldest = [re.sub(">=", "==", each) for each in PROJECT["dependencies"]]
    installed("The oldest declared versions", sys.executable, wheel, *oldest)
    for python in further:
        installed(run(python, "--version").strip(), python, wheel)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        check(sys.argv[1:])
