"""Keeps the secrets that a source spells out from reaching the output or the ledger.

They are blanked before the source is read, letter for letter, so that every span still fits the real file.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cilint.groovy import nodes
from cilint.groovy.parser import parse
from cilint.ir.pipeline import Pipeline, Platform
from cilint.ir.secrets import real_secrets
from cilint.ir.source import Source, Span
from cilint.migrations.ledger import Migration, Row, Status, Subject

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


def account_for(secrets: list[Secret], pipeline: Pipeline, migration: Migration) -> None:
    """Says where a blank stands in for a secret, and where a value that may be one was copied."""
    code = re.sub(r"(?m)^\s*(#|//).*", "", migration.text)
    for span, is_default in secrets:
        if not is_default and BLANK * len(span.text.split("\n")[0]) in code:
            note = (
                f"A secret is written out here, and the output has a row of {BLANK} in its place. "
                "Keep it in a masked variable or a credential, and use that there."
            )
            migration.ledger.add(Row(Subject.SECRET, Status.MANUAL, span, note))
    for source in pipeline.sources:
        for match in re.finditer(_NAMED_LIKE_ONE, source.text):
            if match[2].strip(BLANK) and match[2] in code:
                note = (
                    f"The value of `{match[1]}` is copied as plain text. "
                    "If it is a real secret, move it to a masked variable or a credential."
                )
                migration.ledger.add(Row(Subject.SECRET, Status.SETUP, source.span(*match.span(1)), note))
