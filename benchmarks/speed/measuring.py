"""Times and memory."""

import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
import psutil

MEMORY_EVERY = 0.1  # seconds


@dataclass(frozen=True)
class Figure:
    value: float  # seconds, unless its target has another unit
    text: str

    def __str__(self):
        return self.text


def span(seconds):
    return f"{1000 * seconds:.{int(abs(seconds) < 0.01)}f} ms" if seconds < 1 else f"{seconds:.1f} s"


def took(seconds, *more):
    return Figure(seconds, ", ".join([span(seconds), *more]))


def seconds_for(job, *arguments):
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def timings(job, inputs, pause=0):
    times = []
    for each in inputs:
        time.sleep(random.uniform(pause, 2 * pause))  # at random, so as not to fall into step with a worker's polling
        times.append(seconds_for(job, each))
    return times


def repeated(job, inputs, pause=0):
    """The median and the longest."""
    times = timings(job, inputs, pause)
    return took(np.median(times), span(max(times)))


def over_the_tree(process, read):
    """The sum for a process and all that it has started."""
    total = 0
    with suppress(psutil.Error):
        for one in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += read(one)
    return total


def resident(process):
    return over_the_tree(process, lambda one: one.memory_info().rss) / 1e6


def resident_with_forks(process):
    """A fork shares its parent's pages, so only its own are added."""

    def own(one):
        return one.memory_info().rss if one is process else one.memory_full_info().uss

    return over_the_tree(process, own) / 1e6


@contextmanager
def meanwhile(job, pause):
    """Gives the list of its answers, which a thread fills until the block ends. An error in it is raised here."""
    answers, enough = [], threading.Event()

    def again_and_again():
        answers.append(job())
        while not enough.wait(pause):
            answers.append(job())

    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(again_and_again)
        try:
            yield answers
        finally:
            enough.set()
        working.result()


def in_the_service(clinic, job, *arguments):
    """Its time, and how far the whole service's memory rises."""
    before = resident(clinic.process)
    with meanwhile(lambda: resident(clinic.process), MEMORY_EVERY) as memory:
        seconds = seconds_for(job, *arguments)
    return took(seconds, f"+{max(before, *memory) - before:,.0f} MB")


def command(line, environment=None):
    """Its time and peak memory, then what it wrote to standard output and to standard error."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, line)), env=environment, stdout=output, stderr=subprocess.PIPE, text=True)
        with meanwhile(lambda: resident_with_forks(process), MEMORY_EVERY) as memory:
            _, notes = process.communicate()
            seconds = time.perf_counter() - start
        assert process.returncode == 0, notes
        output.seek(0)
        peak = f"{max(memory):,.0f} MB" if len(memory) > 2 else "too brief to sample"
        return took(seconds, peak), output.read(), notes
