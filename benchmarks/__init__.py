"""`python -m benchmarks` times the product. The other scripts run as `python -m benchmarks.NAME`."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # as the product runs
