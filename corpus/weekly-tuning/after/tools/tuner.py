"""Times each tile size on each shape, and keeps the fastest."""

import argparse
import subprocess
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--chip", required=True, choices=["gfx90a", "gfx942", "gfx1100"])
parser.add_argument("--test-dir", type=Path, default=Path("shapes"))
options = parser.parse_args()


def seconds(shape: Path, tile: int) -> float:
    return float(subprocess.check_output(["build/bin/time-kernel", shape, f"--tile={tile}"]))


with open(f"tuning-{options.chip}.tsv", "w") as results:
    for shape in sorted(options.test_dir.iterdir()):
        print(shape.stem, min((16, 32, 64), key=lambda tile: seconds(shape, tile)), sep="\t", file=results)
