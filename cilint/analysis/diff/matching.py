"""Tells which job of one pipeline is which of the other."""

import re
from collections import Counter
from collections.abc import Callable, Hashable

from cilint.analysis.diff.differences import Pair
from cilint.ir.pipeline import Job

MOST_COMPARED = 250_000  # pairs of jobs that have neither their name nor their work in common

Work = Callable[[Job], tuple[Hashable, ...]]


def _words(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower()))


def own_name(job: Job) -> str:
    """Without the stages around it and the number that only tell it from others of that name."""
    return re.sub(r" \(\d+\)$", "", job.name).rpartition(" / ")[2]


def match_jobs(old: list[Job], new: list[Job], work: Work, place: Work) -> list[Pair]:
    """By name, and failing that by what `work` and `place` give: a job's commands and its labels."""
    partners: dict[Job, Job] = {}
    tests: tuple[Callable[[Job], Hashable], ...] = (
        lambda job: (job.path, own_name(job), work(job), place(job)),
        lambda job: job.name,
        lambda job: (job.path, own_name(job)),
        lambda job: _words(job.name),
        lambda job: work(job) and (work(job), place(job), tuple(job.axes.values())),
        lambda job: not job.axes and work(job),
    )
    for test in tests:
        waiting: dict[Hashable, list[Job]] = {}
        for job in reversed(old):
            waiting.setdefault(test(job), []).append(job)
        for job in new:
            if (key := test(job)) and waiting.get(key):
                partners[job] = waiting[key].pop()
        taken = set(partners.values())
        old, new = [job for job in old if job not in taken], [job for job in new if job not in partners]
    if len(old) * len(new) <= MOST_COMPARED:
        partners |= _most_alike(old, new, work)
    taken = set(partners.values())
    pairs = [Pair((before,), (after,)) for after, before in partners.items()]
    return (
        pairs
        + [Pair((), (job,)) for job in new if job not in partners]
        + [Pair((job,), ()) for job in old if job not in taken]
    )


def _most_alike(old: list[Job], new: list[Job], work: Work) -> dict[Job, Job]:
    """Jobs that were renamed and edited at once: they share most of their commands."""
    commands = {job: Counter(work(job)) for job in (*old, *new)}
    scores = [
        ((commands[a] & commands[b]).total() / ((commands[a] | commands[b]).total() or 1), a, b)
        for a in old
        for b in new
        if list(a.axes.values()) == list(b.axes.values())
    ]
    partners: dict[Job, Job] = {}
    for score, before, after in sorted(scores, key=lambda entry: -entry[0]):
        if score > 0.5 and after not in partners and before not in partners.values():
            partners[after] = before
    return partners


def group_jobs(old: list[Job], new: list[Job], links: list[tuple[Job, Job]]) -> list[Pair]:
    """A pair for each set of jobs that the links join."""
    groups = {job: [job] for job in (*old, *new)}
    for left, right in links:
        if groups[left] is not groups[right]:
            small, large = sorted((groups[left], groups[right]), key=len)
            large += small
            groups |= dict.fromkeys(small, large)
    sides: dict[int, tuple[list[Job], list[Job]]] = {}
    for index, jobs in enumerate((old, new)):
        for job in jobs:
            sides.setdefault(id(groups[job]), ([], []))[index].append(job)
    return [Pair(tuple(before), tuple(after)) for before, after in sides.values()]


def match_across(old: list[Job], new: list[Job], work: Work) -> list[Pair]:
    """As `match_jobs`, and a job that is left over joins the one on the other side that has most of its commands."""
    pairs = match_jobs(old, new, work, lambda _job: ())
    links = [(pair.old[0], pair.new[0]) for pair in pairs if pair.old and pair.new]
    spare = {job: Counter(work(job)) for job in (*old, *new)}
    for before, after in links:
        spare[before], spare[after] = spare[before] - spare[after], spare[after] - spare[before]
    for pair in pairs if len(old) * len(new) <= MOST_COMPARED else ():
        job = (pair.old or pair.new)[0]
        if not (pair.old and pair.new) and spare[job]:
            host = max(new if pair.old else old, key=lambda other: (spare[job] & spare[other]).total(), default=None)
            if host and (shared := spare[job] & spare[host]).total() * 2 > spare[job].total():
                links.append((job, host))
                spare[job], spare[host] = spare[job] - shared, spare[host] - shared
    return group_jobs(old, new, links)
