"""Times whole processes."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CILINT = str(Path(sys.executable).with_name("cilint"))

Command = list[str | Path]


class RefusedError(Exception):
    """cilint did not do the job."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


def once(command: Command, folder: Path) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if command[0] == CILINT and process.returncode not in (0, 1):
        raise RefusedError(f"cilint {command[1]} {command[2]} failed in {folder}, so its time would mean nothing")
    return Cost(seconds, usage.ru_maxrss / 1024)


def side_by_side(commands: list[Command], folder: Path, rounds: int) -> list[Cost]:
    """The median cost of each. They take turns, so that a change in the machine's load falls on all alike."""
    turns = [[once(command, folder) for command in commands] for _ in range(rounds + 1)][1:]  # the first warms the disk
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*turns, strict=True)]
