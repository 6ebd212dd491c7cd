"""Runs the papers' studies, a fold at a time on every core, and gathers the report."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context

from .blocks import Block, Table, spread
from .peers import BASELINES
from .sources import Sources
from .studies import Study, Trials, run_fold

MOST_PROCESSES = 4  # each holds a copy of torch


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    citation: str
    blocks: list[Block]


def reproduce(names: Sequence[str], sources: Sources, say: Callable[[str], None]) -> tuple[Table, list[Section]]:
    papers = {name: import_module(f"{__package__}.{name.replace('-', '_')}") for name in names}
    say("Reading the data")
    planned = {
        name: [study.hurried() if sources.quick else study for study in paper.studies(sources)]
        for name, paper in papers.items()
    }
    studies = [study for some in planned.values() for study in some]
    shuffled = {study: study.by_chance() for study in studies if study.claim}
    results = run([*studies, *shuffled.values()], say)
    sections = []
    for name, paper in papers.items():
        say(f"Drawing the figures of {paper.TITLE}")
        blocks = list(paper.describe({study: results[study] for study in planned[name]}))
        sections.append(Section(name, paper.TITLE, paper.CITATION, blocks))
    rows = [_summary(study, results[study], results[by_chance]) for study, by_chance in shuffled.items()]
    headings = ["Recipe and data", "Paper's claim", "Ours", *BASELINES, "Our AUC, labels shuffled"]
    return Table("Accuracy and AUC, as the mean ± standard deviation over the same folds.", headings, rows), sections


def run(studies: list[Study], say: Callable[[str], None]) -> dict[Study, Trials]:
    longest_first = sorted(studies, key=lambda study: -len(study.variants) * len(study.data) ** 0.5)
    pool = ProcessPoolExecutor(min(os.cpu_count() or 1, MOST_PROCESSES), get_context("spawn"))
    try:
        jobs = {(s, fold): pool.submit(run_fold, s, fold) for s in longest_first for fold in range(s.folds)}
        about = {job: key for key, job in jobs.items()}
        for done, job in enumerate(as_completed(about), 1):
            job.result()  # so that a failure stops the run now
            study, fold = about[job]
            say(f"{done} of {len(jobs)}: {study.label}, fold {fold + 1} of {study.folds}")
    finally:
        pool.shutdown(cancel_futures=True)
    return {
        s: {name: [jobs[s, fold].result()[name] for fold in range(s.folds)] for name in s.variants} for s in studies
    }


def _summary(study: Study, trials: Trials, by_chance: Trials) -> list[str]:
    cells = (
        f"{spread(trials[name], 'accuracy')}, AUC {spread(trials[name], 'auc')}" for name in (study.own, *BASELINES)
    )
    return [f"{study.label}, {study.folds} folds", study.claim, *cells, spread(by_chance[study.own], "auc")]
