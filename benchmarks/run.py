"""Times cilint beside its peers, and prints Markdown tables. docs/performance.md gives the method."""

import argparse
import csv
import shutil
import statistics
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import inputs
from timing import CILINT, Command, RefusedError, once, side_by_side

PIPELINE_CHECK: Command = ["pipeline_check", "--pipeline", "jenkins", "--output", "json", "--jenkinsfile-path"]
JSON_SCHEMA: Command = ["check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", "--data-transform", "gitlab-ci"]
JSON_SCHEMA += ["--regex-variant", "nonunicode"]
OTHER = {"jenkins": "gitlab", "gitlab": "jenkins"}
ENTRY = {"jenkins": "Jenkinsfile", "gitlab": ".gitlab-ci.yml"}

Row = Iterable[object]


class RealFile(NamedTuple):
    platform: str
    project: Path
    path: Path
    kind: str
    broken: bool


class Data(NamedTuple):
    jenkins_sample: Path
    gitlab_sample: Path
    real: list[RealFile]
    scratch: Path


def real_files(folder: Path) -> Iterator[RealFile]:
    with (folder / "manifest.tsv").open() as manifest:
        for row in csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE):
            project = folder / row["platform"] / row["repo"].replace("/", "+")
            (project / "cilint.toml").touch()  # marks the root, as a checkout's .git would
            yield RealFile(row["platform"], project, project / row["path"], row["kind"], row["note"] == "broken")


def peers(data: Data) -> Iterator[Row]:
    yield "Work", "cilint", "Peer", "Peer's time", "Times faster", "cilint's memory"
    jenkins, gitlab = ([file.path for file in data.real if file.platform == platform] for platform in OTHER)
    roots = [file.path for file in data.real if file.kind == "root"]
    for number, path in enumerate(jenkins):  # pipeline-check takes only files with the usual name
        (data.scratch / f"renamed/{number}").mkdir(parents=True)
        shutil.copy(path, data.scratch / f"renamed/{number}/Jenkinsfile")
    sample = data.jenkins_sample
    for work, ours, theirs, rounds in (
        ("Check the Jenkins sample", ["check", sample], [*PIPELINE_CHECK, sample], 31),
        ("Check the GitLab sample", ["check", data.gitlab_sample], [*JSON_SCHEMA, data.gitlab_sample], 31),
        (f"Check {len(jenkins)} real Jenkins files", ["check", *jenkins], [*PIPELINE_CHECK, "renamed"], 7),
        (
            f"Check {len(roots)} real GitLab projects, {len(gitlab)} files",
            ["check", *gitlab],
            [*JSON_SCHEMA, *gitlab],
            7,
        ),
        (
            "Migrate the Jenkins sample",
            ["migrate", sample, "--to", "gitlab"],
            ["butler2fox", "-i", sample, "-o", "out"],
            31,
        ),
    ):
        cilint, peer = side_by_side([[CILINT, *ours], theirs], data.scratch, rounds)
        times = f"{cilint.seconds:.3f} s", str(theirs[0]).replace("_", "-"), f"{peer.seconds:.3f} s"
        yield work, *times, f"{peer.seconds / cilint.seconds:.1f}", f"{cilint.megabytes:.0f} MB"


def each_file(data: Data) -> Iterator[Row]:
    yield "Command", "Files", "Median", "Slowest", "pipeline-check on the sample", "Slowest file"
    whole = [file for file in data.real if file.kind in ("declarative", "scripted", "root") and not file.broken]
    for name in ("migrate", "plan"):
        times, yardstick = {}, []
        for number, file in enumerate(whole):
            options = ["--to", OTHER[file.platform]] if name == "migrate" else []
            command = [CILINT, name, file.path, "--platform", file.platform, *options]
            with suppress(RefusedError):  # a source that its platform would refuse is not migrated, or counted
                times[file] = once(command, file.project).seconds
            if number % 10 == 0:
                yardstick.append(once([*PIPELINE_CHECK, data.jenkins_sample], data.scratch).seconds)
        slowest = max(times, key=times.__getitem__)
        figures = statistics.median(times.values()), times[slowest], statistics.median(yardstick)
        yield (
            f"`{name}`",
            len(times),
            *(f"{figure:.3f} s" for figure in figures),
            slowest.project.name.replace("+", "/"),
        )


def growth(data: Data) -> Iterator[Row]:
    yield "Command", "Input", "Small", "Ten times as large", "Time grows", "Memory grows", "Memory, large"
    for what, generate, size, platform in (
        ("Jenkins stages", inputs.jenkins, 100, "jenkins"),
        ("GitLab jobs", lambda jobs: inputs.gitlab(jobs, 10), 200, "gitlab"),
        ("GitLab includes", lambda includes: inputs.gitlab(includes * 2, includes), 14, "gitlab"),
        ("script lines", inputs.script, 500, "jenkins"),
        ("files", inputs.files, 1000, None),
    ):
        folders = [inputs.write(generate(count), data.scratch / f"{what}-{count}") for count in (size, size * 10)]
        commands = {"check": lambda folder: [folder]}
        if platform:
            commands["plan"] = lambda folder, name=ENTRY[platform]: [folder / name]
            commands["diff"] = lambda folder, name=ENTRY[platform]: [folder / name, folder / name]
            commands["migrate"] = lambda folder, it=platform: [folder / ENTRY[it], "--to", OTHER[it]]
        for name, arguments in commands.items():
            small, large = side_by_side([[CILINT, name, *arguments(folder)] for folder in folders], data.scratch, 1)
            times = f"{small.seconds:.2f} s", f"{large.seconds:.2f} s", f"{large.seconds / small.seconds:.1f}x"
            memory = f"{large.megabytes / small.megabytes:.1f}x", f"{large.megabytes:.0f} MB"
            yield f"`{name}`", f"{size:,} {what}", *times, *memory


def comparison(data: Data) -> Iterator[Row]:
    yield f"`diff` of 300 jobs and {inputs.FLAGS} boolean parameters, with one flag's guards changed", "Time"
    for platform, project in (("jenkins", inputs.jenkins(300)), ("gitlab", inputs.gitlab(300, 10))):
        changed = {
            name: text.replace(".FLAG_3 ", ".FLAG_5 ").replace("$FLAG_3 ", "$FLAG_5 ") for name, text in project.items()
        }
        old, new = (inputs.write(files, data.scratch / f"{platform}-{id(files)}") for files in (project, changed))
        (cost,) = side_by_side([[CILINT, "diff", old / ENTRY[platform], new / ENTRY[platform]]], data.scratch, 5)
        yield ENTRY[platform], f"{cost.seconds:.2f} s"


def editor(data: Data) -> Iterator[Row]:
    from editor import edit_times

    yield "From an edit to its diagnostics", "Median", "95th percentile"
    for number, (what, project, name) in enumerate(
        (
            ("A Jenkinsfile of 2,000 lines", inputs.jenkins(97), "Jenkinsfile"),
            ("300 GitLab jobs in 10 includes, editing the root", inputs.gitlab(300, 10), ".gitlab-ci.yml"),
            ("The same, editing an include", inputs.gitlab(300, 10), "ci/part-4.yml"),
        )
    ):
        root = inputs.write(project, data.scratch / f"editor-{number}")
        times = edit_times(root / name, root)
        yield what, *(f"{statistics.quantiles(times, n=100)[rank - 1] * 1000:.0f} ms" for rank in (50, 95))


def main() -> None:
    tables = {table.__name__: table for table in (peers, each_file, growth, comparison, editor)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jenkins_sample", type=Path, help="a small Declarative Jenkinsfile")
    parser.add_argument("gitlab_sample", type=Path, help="a small .gitlab-ci.yml")
    parser.add_argument("real", type=Path, help="a folder of real pipelines, with their manifest.tsv")
    parser.add_argument("--only", action="append", choices=tables, help="print only this table")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        real = list(real_files(shutil.copytree(options.real, Path(scratch, "real"))))
        data = Data(options.jenkins_sample.resolve(), options.gitlab_sample.resolve(), real, Path(scratch))
        for name in options.only or tables:
            for number, row in enumerate(tables[name](data)):
                cells = list(map(str, row))
                print(
                    "| " + " | ".join(cells) + " |" + ("" if number else "\n" + "|---" * len(cells) + "|"), flush=True
                )
            print()


if __name__ == "__main__":
    main()
