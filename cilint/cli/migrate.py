"""`cilint migrate`."""

import os
import sys
from pathlib import Path

import click

from cilint.cli.options import PLATFORMS, platform_option
from cilint.engine.discovery import Workspace
from cilint.engine.migrating import PLATFORM_NAMES, RefusedSourceError, migrate
from cilint.engine.reading import absolute
from cilint.errors import CilintError
from cilint.ir.pipeline import Platform
from cilint.output import ledger
from cilint.output.terminal import one_line, printable, shown_path
from cilint.project.files import Files
from cilint.project.saving import save_all

_ANY_PATH = click.Path(readable=False, allow_dash=True)


@click.command("migrate")
@click.argument("file", type=click.Path(readable=False))
@click.option("--to", type=PLATFORMS, required=True, help="The platform to migrate to.")
@click.option("-o", "--output", type=_ANY_PATH, default="-", help="Write the pipeline here, not to standard output.")
@click.option("--report", type=_ANY_PATH, help="Write the whole ledger here: JSON if it ends in .json, or Markdown.")
@click.option("--force", is_flag=True, help="Overwrite the output and the report if they exist.")
@platform_option
def command(file: str, to: str, output: str, report: str | None, force: bool, platform: Platform | None) -> None:
    """Translate a pipeline to the other platform.

    A checklist of what to set up goes to standard error. Exits 0 if no manual work is left, 1 if the result has some,
    and 2 if nothing was written.

    \b
    Examples:
      cilint migrate Jenkinsfile --to gitlab -o .gitlab-ci.yml
      cilint migrate .gitlab-ci.yml --to jenkins --report ledger.md
    """
    source = absolute(file)
    if report == "-":
        raise click.UsageError("--report takes a file")
    output_path, report_path = (absolute(name) if name and name != "-" else None for name in (output, report))
    _refuse_to_overwrite(source, [path for path in (output_path, report_path) if path], force)
    try:
        migration = migrate(source, Platform(to), Workspace(Files()), platform)
    except RefusedSourceError as error:
        from cilint.output.text import render_text

        click.echo(render_text(error.findings), nl=False, err=True)
        raise

    title = f"Migrated {one_line(shown_path(source))} to {PLATFORM_NAMES[Platform(to)]}"
    texts = {}
    if report_path:
        as_json = report_path.suffix.lower() == ".json"
        texts[report_path] = (
            ledger.render_json(migration.ledger) if as_json else ledger.render_markdown(migration.ledger, title)
        )
    if output_path:
        texts[output_path] = migration.text
    save_all(texts)
    if not output_path:
        text = printable(migration.text) if sys.stdout.isatty() else migration.text
        click.echo(text.encode("utf-8", "replace"), nl=False)
    click.echo(f"{ledger.render_checklist(migration.ledger)}{title}: {ledger.totals(migration.ledger)}.", err=True)
    sys.exit(int(migration.ledger.has_manual_work))


def _refuse_to_overwrite(source: Path, written: list[Path], force: bool) -> None:
    if len({os.path.realpath(path) for path in (source, *written)}) <= len(written):
        raise CilintError("the source, the output and the report must be different files")
    for path in written:
        if os.path.lexists(path) and not force:
            raise CilintError(f"{shown_path(path)} exists; --force overwrites it")
