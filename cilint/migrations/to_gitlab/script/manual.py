"""The place where a job stops because the source is not translated."""

import re
import textwrap

from cilint.ir import steps as ir
from cilint.ir.text import Literal, Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.code import Code, Item
from cilint.migrations.to_gitlab.script.job import Job, Scope
from cilint.migrations.to_gitlab.survey import Manual, has_effect, plugin_name

MOST_MANUAL_PLACES = 300  # in one job; past that, the source is easier to work from than the translation


class TooManualError(Exception):
    """A job is past MOST_MANUAL_PLACES."""


def whole_stages(steps: ir.Steps) -> ir.Steps:
    """Manual work in place of each outermost stage, or else of each step."""
    stages = [
        step
        for step, outer in ir.walk(steps)
        if isinstance(step, ir.Stage) and not any(isinstance(block, ir.Stage) for block in outer)
    ]
    reason = f"its job has more untranslated places than the limit of {MOST_MANUAL_PLACES}"
    spans = list(dict.fromkeys(step.span for step in stages or steps))
    return tuple(Manual(span, (), Subject.COMMAND, reason) for span in spans[:MOST_MANUAL_PLACES])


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
    reason = " ".join(step.reason.replace("`", "").split()).rstrip(".")
    return f"Not migrated, {step.span.source.path.name} line {step.span.line}: {reason}"


def note(step: Manual, job: Job) -> Item:
    job.account.manual(step.subject, step.span, step.reason)
    job.manual_places += 1
    if job.manual_places > MOST_MANUAL_PLACES:
        raise TooManualError
    return code.comment(f"TODO: translate this, and delete the command that follows it.\n{original(step)}")


def stop(step: Manual, job: Job, scope: Scope) -> Code:
    if scope.is_caught:
        job.stops.append(message(step))
    return [note(step, job), code.line(f"echo {code.quote(message(step))} >&2; exit 1")]


def left_out(step: ir.Action | ir.Wrapper, job: Job) -> Code:
    name = plugin_name(step)
    if name == "milestone":
        note = "`milestone` stopped older builds. Have the project cancel redundant pipelines in its place."
        job.account.setup(Subject.COMMAND, step.span, note)
        return []
    job.account.approximate(Subject.COMMAND, step.span, f"`{name}` only notifies or decorates, and is left out.")
    return [code.comment(f"Left out: {name}, which only notifies or decorates.")] if isinstance(step, ir.Action) else []


def with_placeholders(message: Text, job: Job) -> Text:
    """A message with the code of each value in its place, for when one of them is not known."""
    job.account.approximate(Subject.COMMAND, message.span, "A message names values that only Jenkins has.")
    shown = (
        piece.text if isinstance(piece, Literal) else f"<{' '.join(piece.span.text.strip('${}').split())}>"
        for piece in message.pieces
    )
    return Text.of("".join(shown), message.span)
