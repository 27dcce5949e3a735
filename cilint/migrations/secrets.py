"""Keeps the secrets that a source spells out from reaching the output or the ledger.

They are blanked before the source is read, letter for letter, so that every span still fits the real file.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cilint.groovy import nodes
from cilint.groovy.parser import parse
from cilint.ir import steps as ir
from cilint.ir.pipeline import Pipeline, Platform
from cilint.ir.secrets import real_secrets
from cilint.ir.source import Source, Span
from cilint.migrations.ledger import Migration, Row, Status, Subject
from cilint.shell.nodes import Quoting
from cilint.shell.script import parse as parse_script

BLANK = "X"
_REGISTRY_LOGIN = r"""\\?"auth\\?"\s*:\s*\\?"([A-Za-z0-9+/=]{4,})"""
_NAMED_LIKE_ONE = (
    r"""(?<![\w$.{-])((?:[A-Z0-9_]{0,60}_)?(?:PASSWORD|PASSWD|TOKEN|SECRET|API_KEY|SECRET_KEY|ACCESS_KEY))['"]?"""
    r"""(?:\s*=\s*(?=['"])|=|: +)['"]?([\w+/=@.!#-]{4,})(?![\w+/=@.!#(-])"""
)


class Secret(NamedTuple):
    span: Span
    is_default: bool = False  # of a password parameter, which becomes a masked variable anyway


def secrets_in(pipeline: Pipeline) -> list[Secret]:
    found = []
    for source in pipeline.sources:
        places = real_secrets(source.text) + [match.span(1) for match in re.finditer(_REGISTRY_LOGIN, source.text)]
        found += [Secret(source.span(start, end)) for start, end in places]
        if pipeline.platform is Platform.JENKINS and "assword" in source.text:
            found += _passwords(source)
    return found


def _passwords(source: Source) -> Iterator[Secret]:
    """What Jenkins is told is a password: a parameter's default or value, or a text to mask."""
    for node in nodes.walk(parse(source).statements):
        if not isinstance(node, nodes.Call | nodes.MapLiteral):
            continue
        given = {entry.name: entry.value for entry in (node.named if isinstance(node, nodes.Call) else node.entries)}
        kind = node.name if isinstance(node, nodes.Call) else getattr(given.get("$class"), "value", "")
        is_parameter = re.fullmatch(r"password|[\w.]*PasswordParameter(Definition|Value)", str(kind))
        for name in ("defaultValue", "defaultValueAsSecret", "value") if is_parameter else ("password",):
            if isinstance(text := given.get(name), nodes.String) and text.value:
                yield Secret(source.span(text.pieces[0].start, text.pieces[-1].end), name.startswith("default"))


def blanked(source: Source, secrets: list[Secret]) -> str:
    text = list(source.text)
    for span in (secret.span for secret in secrets if secret.span.source is source):
        text[span.start : span.end] = re.sub(r"[^\r\n]", BLANK, span.text)
    return "".join(text)


def _without_comments(text: str) -> str:
    return re.sub(r"(?m)^\s*(#|//).*", "", text)


def _shell_expands(blank: str, output: Pipeline) -> bool:
    """Whether each place of the blank is one where a GitLab job's own shell would expand a variable."""
    if output.platform is not Platform.GITLAB:
        return False
    shells = (step for job in output.jobs for step, _ in ir.walk(job.steps) if isinstance(step, ir.Shell))
    items = {item.span: item.shown for shell in shells if shell.dialect is ir.Dialect.BASH for item in shell.items}
    places = [(parse_script(text), match.start()) for text in items.values() for match in re.finditer(blank, text)]
    return len(places) == len(re.findall(blank, _without_comments(output.source.text))) and all(
        script.readable and script.quoting_at(at) in (Quoting.BARE, Quoting.DOUBLE) for script, at in places
    )


def _fill_blank(span: Span, secrets: list[Secret], output: Pipeline, migration: Migration) -> None:
    length = len(span.text.split("\n")[0])
    if BLANK * length not in _without_comments(output.source.text):
        return
    blank = rf"(?<![{BLANK}\\$]){BLANK}{{{length}}}(?!{BLANK})"
    alike = [secret.span for secret in secrets if len(secret.span.text) == length]
    is_found = re.search(blank, _without_comments(output.source.text))
    if is_found and all(other.text == span.text for other in alike) and _shell_expands(blank, output):
        name = f"SECRET_AT_LINE_{alike[0].line}"
        migration.text = re.sub(blank, f"${{{name}:?}}", migration.text)
        status, note = Status.SETUP, f"Create the masked CI/CD variable `{name}` with the secret that is written here."
    else:
        status = Status.MANUAL
        note = (
            f"A secret is written out here, and the output has a row of {BLANK} in its place. "
            "Keep it in a masked variable or a credential, and use that there."
        )
    migration.ledger.add(Row(Subject.SECRET, status, span, note))


def account_for(secrets: list[Secret], pipeline: Pipeline, output: Pipeline, migration: Migration) -> None:
    """Says what stands in for each secret, and where a value that may be one was copied."""
    for secret in secrets:
        if not secret.is_default:
            _fill_blank(secret.span, secrets, output, migration)
    code = _without_comments(migration.text)
    for source in pipeline.sources:
        for match in re.finditer(_NAMED_LIKE_ONE, source.text):
            if match[2].strip(BLANK) and match[2] in code:
                note = (
                    f"The value of `{match[1]}` is copied as plain text. "
                    "If it is a real secret, move it to a masked variable or a credential."
                )
                migration.ledger.add(Row(Subject.SECRET, Status.SETUP, source.span(*match.span(1)), note))
