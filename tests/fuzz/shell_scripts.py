"""Mangles scripts to find crashes, and syntax errors that bash does not have.

python -m tests.fuzz.shell_scripts SECONDS
"""

import subprocess
import sys
import time
from random import Random

from cilint.shell.children import child_of
from cilint.shell.formatters import formats
from cilint.shell.handling import handling_of
from cilint.shell.purposes import label
from cilint.shell.script import Script
from cilint.shell.status import Start, follow
from cilint.shell.windows import early_errorlevels, overwritten_in_batch, overwritten_in_powershell
from tests.support.shells import Generator

PIECES = [
    *"'\"`(){}|&;<>$\\#!\n =",
    *("$(", "${", "$((", "))", "[[ ", " ]]", "<<E\n", "\nE\n", "<<<", ";;", "2>&1", "é", "''", "\\\n", "f() ", "x=("),
    *(" if ", " then ", " elif ", " else ", " fi ", " do ", " done ", " case ", " in ", " esac ", " for ", " while "),
    *(" function ", " time ", " sudo ", " bash -c ", " python -m ", " ssh ", " docker run ", " trap ", " set ", " cd "),
]


def mangled(seed):
    random = Random(seed)
    text = Generator(random, True).script()[: random.choice([30, 100, 1000])]
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(text) + 1)
        text = text[:at] + random.choice(PIECES) + text[at + random.choice([0, 0, 1, 5]) :]
    return text


def analyse(text):
    script = Script(text)
    for ran in follow(script, Start(True, False, True)):
        if ran.words:
            child_of(ran.command), label(ran.words), formats(ran.words)
    facts = script.sets, script.bashisms, script.state_changes, script.purposes, handling_of(script).last_inspection
    windows = [*overwritten_in_batch(text), *early_errorlevels(text), *overwritten_in_powershell(text, True)]
    return script, facts, windows


def bash_accepts(text):
    """By its messages, since bash exits with 0 after a syntax error in `[[`."""
    done = subprocess.run(["bash", "-n"], input=text.encode(), capture_output=True)
    return not done.returncode and not done.stderr


if __name__ == "__main__":
    end, seed, faults = time.process_time() + float(sys.argv[1]), 0, 0
    while time.process_time() < end:
        seed += 1
        text = mangled(seed)
        try:
            error = analyse(text)[0].syntax_error
            fault = error and seed % 5 == 0 and bash_accepts(text) and error.name
        except Exception as crash:
            fault = repr(crash)
        if fault:
            faults += 1
            print(f"{len(text):4} seed {seed}: {fault}: {text!r}")
    print(f"{seed} scripts, {faults} faults")
    sys.exit(bool(faults))
