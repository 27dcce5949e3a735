"""Runs cilint as a process of its own."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "cilint"]


def run(*arguments, cwd, environment=None, **options):
    environment = os.environ | {"CILINT_DEBUG": ""} | (environment or {})
    return subprocess.run(
        [*COMMAND, *arguments], cwd=cwd, env=environment, capture_output=True, encoding="utf-8", **options
    )
