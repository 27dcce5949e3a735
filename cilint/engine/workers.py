"""Inspects many targets, on every core when there is enough work."""

import gc
import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from cilint.engine import garbage
from cilint.engine.discovery import Target
from cilint.engine.findings import Selection
from cilint.engine.inspection import Inspection, inspect
from cilint.project.config_file import open_project
from cilint.project.files import Files
from cilint.project.project import Project
from cilint.rules.registry import rules_for

BATCH = 8  # targets that share one cache of files; small, so that memory stays flat
WORTH_A_PROCESS = 12  # targets


def _inspect_batch(buffers: Mapping[Path, str], selection: Selection, targets: list[Target]) -> list[list[Inspection]]:
    garbage.collect_if_much()  # what earlier batches left
    files = Files(buffers)
    projects: dict[Path, Project] = {root: open_project(root, files) for root in {target.root for target in targets}}
    return [inspect(target, projects[target.root], selection) for target in targets]


def _start_worker() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C


def inspect_all(targets: list[Target], buffers: Mapping[Path, str], selection: Selection) -> Iterator[list[Inspection]]:
    """The inspections of each target, in the order given."""
    batches = [targets[start : start + BATCH] for start in range(0, len(targets), BATCH)]
    work = partial(_inspect_batch, buffers, selection)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(cores, len(targets) // WORTH_A_PROCESS)
    if processes < 2:
        for batch in batches:
            yield from work(batch)
        return

    from concurrent.futures import ProcessPoolExecutor

    for platform in {target.platform for target in targets}:
        rules_for(platform)  # forked workers then share the imports
    gc.freeze()
    pool = ProcessPoolExecutor(processes, initializer=_start_worker)
    try:
        for results in pool.map(work, batches):
            yield from results
    finally:
        pool.shutdown(cancel_futures=True)
