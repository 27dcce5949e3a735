"""`cilint diff`."""

import click

from cilint.analysis.circumstances import Choices, pin
from cilint.analysis.diff.comparison import Comparison
from cilint.analysis.diff.side import Side
from cilint.analysis.plan import names_read
from cilint.cli.options import platform_option
from cilint.cli.scenario import load_parsed, pipeline_here, refusals, scenario_options
from cilint.engine.reading import absolute
from cilint.ir.pipeline import Platform
from cilint.output import diff as output

_LAYOUTS = {"text": output.as_text, "json": output.as_json, "markdown": output.as_markdown}


@click.command("diff")
@click.argument("paths", nargs=-1, metavar="OLD NEW | --base REV [FILE]", type=click.Path())
@click.option(
    "--base", metavar="REV", help="Compare FILE, its includes and its libraries with this git revision of them."
)
@scenario_options
@click.option("--format", "layout", type=click.Choice(list(_LAYOUTS)), default="text", help="How to print it.")
@platform_option
def command(paths: tuple[str, ...], base: str | None, choices: Choices, layout: str, platform: Platform | None) -> None:
    """Compare what two pipelines do, in every scenario that the options leave open.

    Exits with 0 if they behave the same, and with 1 if they differ or may differ.

    \b
    Examples:
      cilint diff --base main
      cilint diff old/Jenkinsfile Jenkinsfile --set weekly=false
      cilint diff Jenkinsfile .gitlab-ci.yml
    """
    if len(paths) > 1 if base is not None else len(paths) != 2:
        raise click.UsageError("give OLD and NEW, or --base REV and at most one FILE")
    old_name, new_name = paths if base is None else (paths[0] if paths else pipeline_here(),) * 2
    new, project = load_parsed(new_name, platform, choices)
    if base is None:
        old, _ = load_parsed(old_name, platform, choices)
    else:
        from cilint.project.revision import RevisionFiles

        old, _ = load_parsed(old_name, new.platform, choices, RevisionFiles(absolute(old_name).parent, base))
        old_name = f"{base}:{old_name}"
    circumstances = pin(choices, [old, new], lambda: names_read(old) | names_read(new))
    if old.platform is new.platform:
        diff = Comparison(Side(old, circumstances, new), Side(new, circumstances, old)).run()
    else:
        from cilint.analysis.diff.crossing import Crossing
        from cilint.migrations.glossary import glossary_for

        diff = Crossing(old, new, circumstances, glossary_for(old, new, project.config.labels)).run()
    diff.add_refusals(refusals(old), refusals(new))
    click.echo(_LAYOUTS[layout](output.Report(diff, old_name, new_name, circumstances)))
    click.get_current_context().exit(1 if diff.differences else 0)
