"""`cilint check`."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import click

from cilint.cli.main import complain
from cilint.cli.options import platform_option
from cilint.engine.checking import Request, check
from cilint.engine.findings import UNSILENCEABLE, Finding, Selection, reaches, require_known_rules
from cilint.engine.inspection import Inspection
from cilint.engine.outcome import Outcome
from cilint.engine.reading import absolute
from cilint.errors import CilintError
from cilint.ir.pipeline import Platform
from cilint.ir.problems import Severity
from cilint.output import text
from cilint.output.summary import closing_line, unread_lines
from cilint.output.terminal import counted, shown_path
from cilint.project.files import LARGEST_FILE
from cilint.records import record

FORMATS = ("text", "concise", "json", "sarif", "gitlab", "checkstyle", "github")
LONG_RUN = 50  # pipelines


@record
class Options:
    paths: tuple[str, ...]
    output_format: str
    platform: Platform | None
    select: tuple[str, ...]
    ignore: tuple[str, ...]
    fail_on: str | None
    fix: bool
    unsafe_fixes: bool
    diff: bool
    baseline: str | None
    write_baseline: str | None
    changed: bool
    stdin_filename: str | None
    statistics: bool


def _rule_names(_context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(name for value in values for name in value.replace(",", " ").split())
    require_known_rules(names, f"--{option.name}")
    return names


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(readable=False, allow_dash=True))
@click.option("--format", "output_format", type=click.Choice(FORMATS), default="text", help="How to print findings.")
@platform_option
@click.option("--select", multiple=True, callback=_rule_names, metavar="RULES", help="Only these rules or families.")
@click.option("--ignore", multiple=True, callback=_rule_names, metavar="RULES", help="Not these rules or families.")
@click.option("--fail-on", type=click.Choice([*map(str, Severity)]), help="The least severity that exits 1.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes.")
@click.option("--unsafe-fixes", is_flag=True, help="With --fix or --diff: also those that delete or can fail a build.")
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and write nothing.")
@click.option("--baseline", type=click.Path(readable=False), help="Hide the findings that this file holds.")
@click.option("--write-baseline", type=click.Path(readable=False), help="Accept today's findings into this file.")
@click.option("--changed", is_flag=True, help="PATHS are changed files of any kind: check the pipelines that use them.")
@click.option("--stdin-filename", type=click.Path(readable=False), help="Read standard input as this file.")
@click.option("--statistics", is_flag=True, help="Count the findings by rule.")
def command(**given: object) -> None:
    """Report faults in pipelines.

    PATHS are files or folders; with none, the current folder is searched. Exits 0 if nothing is above info, 1 on
    warnings or errors, and 2 if a file could not be checked or none was found.

    \b
    Examples:
      cilint check
      cilint check ci/Jenkinsfile.gpu --select masked-exit,guard
      cilint check --diff --unsafe-fixes
      cilint check --format gitlab > code-quality.json
    """
    sys.exit(_run(Options(**given)))  # type: ignore[arg-type]


def _with_progress(results: Iterable[list[Inspection]], total: int) -> Iterator[list[Inspection]]:
    if total < LONG_RUN or not sys.stderr.isatty():
        yield from results
        return
    with click.progressbar(results, total, "Checking", show_pos=True, file=sys.stderr) as bar:
        yield from bar


def _standard_input(options: Options) -> dict[Path, str]:
    if not options.stdin_filename and "-" not in options.paths:
        return {}
    if set(options.paths) - {"-"} or options.fix:
        raise click.UsageError("standard input goes with neither other paths nor --fix; --diff prints its fixes")
    data = sys.stdin.buffer.read(LARGEST_FILE + 1)
    return {absolute(options.stdin_filename or "<stdin>"): data.decode("utf-8", "surrogateescape")}


def _run(options: Options) -> int:
    if options.unsafe_fixes and not (options.fix or options.diff):
        raise click.UsageError("--unsafe-fixes goes with --fix or --diff")
    piped = _standard_input(options)
    paths = tuple(piped or map(absolute, options.paths or ["."]))
    request = Request(paths, options.platform, Selection(options.select, options.ignore), options.changed)
    hidden = {}

    def check_with(buffers: Mapping[Path, str]) -> Outcome:
        outcome = check(request, piped | dict(buffers), _with_progress)
        hidden["suppressed"] = outcome.suppressed
        hidden["in the baseline"] = _apply_baseline(outcome, options)
        return outcome

    patched = False
    if options.fix or options.diff:
        from cilint.engine.fixing import fix_all

        fixed = fix_all(check_with, lambda finding: options.unsafe_fixes or bool(finding.fix and finding.fix.safe))
        outcome, patched = fixed.outcome, options.diff and bool(fixed.after)
        _deliver_fixes(fixed.before, fixed.after, fixed.count, options.diff)
    else:
        outcome = check_with({})
    if not (outcome.inspections or outcome.failures or options.changed):
        raise CilintError(f"no Jenkinsfile or GitLab CI file found in {', '.join(map(shown_path, paths))}")
    if options.write_baseline and not outcome.failures:
        hidden["in the baseline"] = _write_baseline(outcome, absolute(options.write_baseline))

    if not options.diff:
        _print_findings(outcome.findings, options)
    for line in unread_lines(outcome.unread, outcome.projects.values()):
        click.echo(line, err=True)
    for failure in outcome.failures:
        complain(failure)
    if outcome.projects:
        click.echo(closing_line(outcome.findings, len(outcome.projects), hidden), err=True)
    failing = any(
        reaches(finding.severity, Severity(options.fail_on or outcome.projects[finding.path].config.fail_on))
        for finding in outcome.findings
    )
    return 2 if outcome.failures else int(failing or patched)


def _apply_baseline(outcome: Outcome, options: Options) -> int:
    given = absolute(options.baseline) if options.baseline else None
    if options.write_baseline or not (given or any(project.config.baseline for project in outcome.projects.values())):
        return 0
    from cilint.engine.baseline import hide_accepted

    return hide_accepted(outcome, given)


def _write_baseline(outcome: Outcome, path: Path) -> int:
    from cilint.engine.baseline import write_baseline

    write_baseline(outcome.findings, path)
    total = len(outcome.findings)
    outcome.findings = [finding for finding in outcome.findings if finding.rule == UNSILENCEABLE]
    return total - len(outcome.findings)


def _deliver_fixes(before: dict[Path, str], after: dict[Path, str], count: int, as_patch: bool) -> None:
    from cilint.output.patch import render_patch
    from cilint.project.saving import save_all

    if as_patch:
        for path, fixed in sorted(after.items()):
            click.echo(render_patch(path, before[path], fixed, sys.stdout.isatty()), nl=False)
    else:
        save_all(after)
    verb = "Would apply" if as_patch else "Applied"
    click.echo(f"{verb} {counted(count, 'fix')} to {counted(len(after), 'file')}.", err=True)


def _print_findings(findings: list[Finding], options: Options) -> None:
    for_people = options.output_format in ("text", "concise")
    if not for_people:
        from cilint.output.formats import RENDERERS

        click.echo(RENDERERS[options.output_format](findings), nl=False)
    elif not options.statistics:
        click.echo((text.render_text if options.output_format == "text" else text.render_concise)(findings), nl=False)
    if options.statistics:
        click.echo(text.render_statistics(findings), nl=False, err=not for_people)
