"""Scripts that measure landform, grouped by job. Run one from the project's root:

python3 dev.py benchmark boundary.runs    # in an environment that has the peers
python -m benchmarks.boundary.runs        # in your own
"""

import os

# This comes before any script imports NumPy.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
