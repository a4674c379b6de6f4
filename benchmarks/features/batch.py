"""`landform features` on 24 functions × 15 instances × 10 designs of 250 rows and 5 inputs."""

import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import landform as lf
from benchmarks.harness import header, row, seconds
from landform import bbob


def write_tables(folder):
    with (folder / "long.txt").open("w") as long:
        long.write("function,instance,design,x1,x2,x3,x4,x5,y\n")
        for seed, key in enumerate(product(bbob.FUNCTIONS, range(1, 16), range(10))):
            unit = lf.sample([(0, 1)] * 5, 250, rng=seed)
            runs = np.c_[10 * unit - 5, bbob.evaluate(*key[:2], unit)].tolist()
            lines = [",".join(map(repr, run)) + "\n" for run in runs]
            (folder / f"{seed}.csv").write_text("x1,x2,x3,x4,x5,y\n" + "".join(lines))
            long.writelines(",".join([*map(str, key), line]) for line in lines)


def command(folder, *arguments):
    call = [sys.executable, "-m", "landform", "features", *arguments, "--out", "out/features.csv"]
    subprocess.run(call, check=True, capture_output=True, cwd=folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "out").mkdir()
        write_tables(folder)
        command(folder, "0.csv")  # Compiles the kernels, if they are not cached.
        header("Input", "Options", "Samples", "Time")
        for label, arguments in [
            ("3,600 files", ["*.csv"]),
            ("3,600 files", ["*.csv", "--jobs", "1"]),
            ("One table of 900,000 rows", ["long.txt", "--by", "function,instance,design"]),
        ]:
            spent = seconds(command, folder, *arguments)
            count = len(pd.read_csv(folder / "out" / "features.csv"))
            row(label, " ".join(arguments[1:]), f"{count:,}", f"{spent:.1f} s")
