"""`cilint plan`."""

import json

import click

from cilint.analysis.circumstances import Choices, pin
from cilint.analysis.plan import jobs_named, make_plan, names_read
from cilint.analysis.reasons import when_they_run
from cilint.cli.options import platform_option
from cilint.cli.scenario import load_parsed, pipeline_here, refusals, scenario_options
from cilint.ir.pipeline import Platform
from cilint.output import mermaid
from cilint.output import plan as output


@click.command("plan")
@click.argument("file", required=False, type=click.Path())
@scenario_options
@click.option("--job", metavar="NAME", help="Show one job, matrix or stage in full, with where each part came from.")
@click.option("--when", metavar="NAME", help="Say under which condition a job runs, over all scenarios not ruled out.")
@click.option("--brief", is_flag=True, help="Leave the steps out of the tree.")
@click.option(
    "--format", "layout", type=click.Choice(["text", "json", "mermaid"]), default="text", help="How to print it."
)
@platform_option
def command(
    file: str | None,
    choices: Choices,
    job: str | None,
    when: str | None,
    brief: bool,
    layout: str,
    platform: Platform | None,
) -> None:
    """Show what one run does: which jobs run, where, after what, and with which commands.

    Unless the options say otherwise, the run is a push to some branch and parameters have their defaults.

    \b
    Examples:
      cilint plan Jenkinsfile --set weekly=true
      cilint plan .gitlab-ci.yml --event merge_request --changed src/kernel.cu
      cilint plan --job 'test: [a100]'
      cilint plan --when deploy
    """
    if when is not None and (job is not None or layout == "mermaid"):
        raise click.UsageError("--when goes with neither --job nor --format mermaid")
    pipeline, project = load_parsed(file or pipeline_here(), platform, choices)
    if when is not None:
        jobs = jobs_named(when, pipeline)
        answers = when_they_run(pipeline, jobs, pin(choices, [pipeline], lambda: names_read(pipeline)), project)
        rows = [{"name": each.name, "when": answer} for each, answer in zip(jobs, answers, strict=True)]
        lines = (
            f"{click.style(output.clean(row['name']), bold=True)} runs {output.clean(row['when'])}" for row in rows
        )
        click.echo(json.dumps({"jobs": rows}, indent=2) if layout == "json" else "\n".join(lines))
        return
    plan = make_plan(pipeline, project, choices)
    plan.notes[:0] = [reason._replace(text=f"the pipeline {reason.text}") for reason in refusals(pipeline)]
    if job is not None:
        chosen = jobs_named(job, pipeline)
        plan.jobs = [planned for planned in plan.jobs if planned.job in chosen]
    if layout == "text":
        click.echo(output.tree(plan, brief) if job is None else output.in_full(plan))
    else:
        click.echo(output.as_json(plan) if layout == "json" else mermaid.flowchart(plan))
