"""The place where a job stops because the source is not translated."""

import re
import textwrap

from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.job import Job, Scope
from cilint.migrations.to_gitlab.survey import Manual, has_effect


def original(step: Manual) -> str:
    """The source's text. Of a block whose steps are translated, only its heading."""
    span = step.span
    margin = re.sub(r"\S", " ", span.source.text[span.source.text.rfind("\n", 0, span.start) + 1 : span.start])
    text = textwrap.dedent(margin + span.text).strip()
    if (
        has_effect(step.body)
        and (opening := re.search(r"\{[ \t]*(\w+ ->)?\n", text))
        and text[: opening.start()].strip() not in ("expression", "anyOf", "allOf", "not")
    ):
        return text[: opening.end()].rstrip() + " ... }"
    return text


def message(step: Manual) -> str:
    return f"Not migrated, {step.span.source.path.name} line {step.span.line}: {step.reason.rstrip('.')}"


def stop(step: Manual, job: Job, scope: Scope) -> Code:
    job.account.manual(step.subject, step.span, step.reason)
    job.has_manual_work = True
    if scope.is_caught:
        job.stops.append(message(step))
    quoted = code.quote(" ".join(message(step).replace("`", "").split()))
    return [
        code.comment(f"TODO: translate this, and delete the line that follows it.\n{original(step)}"),
        code.line(f"echo {quoted} >&2; exit 1"),
    ]
