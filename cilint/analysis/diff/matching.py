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


def match_jobs(old: list[Job], new: list[Job], work: Work, place: Work) -> list[Pair]:
    """In the new pipeline's order, then the jobs that are gone. `work` gives a job's commands, and `place` its labels."""
    partners: dict[Job, Job] = {}
    # A number in a name may only count stages of one name, and then it moves when another is added.
    tests: tuple[Callable[[Job], Hashable], ...] = (
        lambda job: (re.sub(r" \(\d+\)$", "", job.name), work(job), place(job)),
        lambda job: job.name,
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
