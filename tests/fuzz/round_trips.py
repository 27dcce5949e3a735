"""Takes real pipelines there and back: python -m tests.fuzz.round_trips FOLDER PLATFORM [NAME...]

FOLDER holds `manifest.tsv` and the projects that it lists. Nothing in them is executed.
"""

import csv
import sys
from collections import Counter
from pathlib import Path

from cilint.errors import CilintError
from cilint.ir.pipeline import Platform
from tests.migrations.round_trips import RoundTrip

folder, platform, names = Path(sys.argv[1]), Platform(sys.argv[2]), sys.argv[3:]
counts = Counter()
for row in csv.DictReader((folder / "manifest.tsv").read_text().splitlines(), delimiter="\t"):
    name = f"{row['repo']}/{row['path']}"
    is_entry = row["kind"] in ("root", "declarative", "scripted") and row["note"] != "broken"
    if row["platform"] != platform or not is_entry or (names and not any(part in name for part in names)):
        continue
    try:
        trip = RoundTrip(folder / platform / row["repo"].replace("/", "+") / row["path"], platform)
    except CilintError as error:
        counts["refused"] += 1
        print(f"{name}: {error}", flush=True)
        continue
    placements = dict(trip.placements())
    faults = [*trip.undeclared(), *(f"{job} moved" for job, is_same in placements.items() if not is_same)]
    counts.update(files=1, complete=trip.is_complete, undeclared=bool(trip.undeclared()))
    counts.update(placements=len(placements), equivalent=sum(placements.values()))
    for fault in faults[:3]:
        print(f"{name}: {fault.rpartition('in cilint: ')[2][:300]}", flush=True)
print(dict(counts))
