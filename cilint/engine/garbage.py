"""When to collect garbage.

A pipeline is a great many small objects that all die together. Python's usual rhythm would scan them again and again
while they live, which took a quarter of a long run. So collection waits for the moments between pipelines.
"""

import gc

_WORTH_COLLECTING = 300_000  # objects
_OVERDUE = 3_000_000


def defer() -> None:
    gc.set_threshold(_OVERDUE, 2, 2)


def collect_if_much() -> None:
    """Only among the objects made since last time. Those that are still alive are not scanned again."""
    if gc.get_count()[0] > _WORTH_COLLECTING:
        gc.collect(0)
