"""Shares a command's work between the cores."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context, parent_process
from typing import Any

MOST = 4
FEWEST_PARTS = 5  # below that, starting processes costs more than it saves
_work: Callable[[int], Any]


def on_every_core[Done](work: Callable[[int], Done], parts: Sequence[int]) -> Iterator[Done]:
    """In order. Forked processes inherit all that `work` needs. Only Linux forks safely, so elsewhere it is threads."""
    cores = min(os.process_cpu_count() or 1, MOST)
    if sys.platform != "linux" or cores == 1 or len(parts) < FEWEST_PARTS:
        with ThreadPoolExecutor(cores) as threads:  # torch lets go of the interpreter while it runs
            yield from threads.map(work, parts, buffersize=2 * cores)
        return
    gc.freeze()  # or a collection would copy every inherited page
    with ProcessPoolExecutor(cores, get_context("fork"), _take_up, (work,)) as processes:
        yield from processes.map(_do, parts, buffersize=4 * cores)


def _take_up(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and stops them
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


def _end_with_the_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(part: int) -> Any:
    return _work(part)
