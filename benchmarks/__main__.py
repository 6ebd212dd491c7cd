"""Times each feature through each interface, on both stacks and at two sizes (Linux).

Progress goes to standard error, and the tables to standard output. It exits 1 if a part fails.
"""

import argparse
import gc
import random
import sys
import time
import traceback

from tests.service import ROOT, Unavailable

from .people import surveyed
from .speed import (
    api,
    backup,
    commands,
    exports,
    idle,
    imports,
    jobs,
    pages,
    research,
    retraining,
    scoring,
    start,
    submit,
)
from .speed.clinic import STACKS, filled
from .speed.results import Column, Results

SIZES = (2000, 20_000)
SMALLEST = 200
# In the order that they run, which leaves those that add many patients until last.
PARTS = {
    "start": start, "submit": submit, "pages": pages, "api": api, "commands": commands, "research": research,
    "backup": backup, "exports": exports, "retraining": retraining, "imports": imports, "idle": idle,
    "scoring": scoring, "jobs": jobs,
}  # fmt: skip


def read_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    about = f"any of {', '.join(PARTS)}; or all. Default: all but jobs"
    parser.add_argument("parts", nargs="*", choices=[*PARTS, "all"], metavar="PART", help=about)
    parser.add_argument("--stack", choices=STACKS, help="servers is PostgreSQL and Redis. Default: both")
    parser.add_argument("--size", type=int, action="append", metavar="PATIENTS", help=f"repeatable. Default: {SIZES}")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    options = parser.parse_args()
    options.sizes = sorted(set(options.size or SIZES))
    if options.sizes[0] < SMALLEST:
        parser.error(f"the smallest size is {SMALLEST}")
    installed = ROOT / ".venv/requirements.txt"
    if not installed.exists() or installed.read_bytes() != (ROOT / installed.name).read_bytes():
        parser.error("`./run` has libraries to install, which would be timed. Run `./run test` first")
    asked = PARTS if "all" in options.parts else options.parts or PARTS.keys() - {"jobs"}
    options.parts = {name: part for name, part in PARTS.items() if name in asked}
    return options


def run(options, results):
    """A part has any of `in_a_clinic(clinic)`, `at_a_size(size)` and `once(sizes)`. Each yields rows and figures."""

    def having(step):
        return {name: part for name, part in options.parts.items() if hasattr(part, step)}

    def take(step, column, subject):
        for name, part in having(step).items():
            random.seed(f"{options.seed} {name} {step}")
            began = time.perf_counter()
            try:
                for row, figure in getattr(part, step)(subject):
                    results.add(part, column, row, figure)
            except Exception:
                traceback.print_exc()
                results.fail(f"`{name}` failed. {column}")
            results.spent[name] += time.perf_counter() - began

    stacks = [options.stack] if options.stack else list(STACKS)
    for stack in stacks if having("in_a_clinic") else ():
        try:
            for size in options.sizes:
                random.seed(options.seed)
                began = time.perf_counter()
                with filled(stack, size) as clinic:
                    results.spent["filling"] += time.perf_counter() - began
                    take("in_a_clinic", Column(STACKS[stack], size), clinic)
        except Unavailable as reason:
            results.note(f"{STACKS[stack]} were skipped: {reason}.")
    for size in options.sizes:
        take("at_a_size", Column(size=size), size)
    take("once", Column(), options.sizes)


if __name__ == "__main__":
    options, results = read_options(), Results()
    results.note(f"Seed {options.seed}. Sizes: {' and '.join(f'{size:,}' for size in options.sizes)} patients.")
    surveyed()
    gc.freeze()  # or the client's own collections would be timed
    try:
        run(options, results)
    finally:
        results.show(options.parts.values())
    sys.exit(results.failed)
