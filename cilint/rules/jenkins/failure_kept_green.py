from collections.abc import Iterator

from cilint.analysis.sites import sites_of
from cilint.analysis.work import guarded_work, judged_later
from cilint.ir import steps as ir
from cilint.ir.problems import Problem, Related, Severity
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("failure-kept-green", Family.MASKED_EXIT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    sites = context.analysis(sites_of)
    for step, site in sites.of(ir.Tolerate):
        work = guarded_work(sites, site) if step.run_result is ir.Result.SUCCESS and not site.clauses else None
        if work is None or judged_later(sites, work):
            continue
        shown = step.stage_result is not ir.Result.SUCCESS
        if shown and not work.purpose.is_verdict:
            continue
        stays = "the build stays green, and only the stage shows it" if shown else "the build and the stage stay green"
        yield Problem(
            f"When `{work.command}` fails inside this `catchError`, {stays}. "
            "Set `buildResult` to 'UNSTABLE' or 'FAILURE'.",
            first_line(step.span),
            (Related(first_line(work.span), "this may fail unnoticed"),),
            severity=Severity.INFO if shown else None,
        )
