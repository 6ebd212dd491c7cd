"""Run each from the checkout as `.venv/bin/python -m benchmarks.NAME`. They need the public data."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # as the product runs
