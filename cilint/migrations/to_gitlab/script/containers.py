"""Containers that the script builds and starts itself."""

import re

from cilint.ir import steps as ir
from cilint.ir.placement import Container, Dockerfile
from cilint.ir.source import Span
from cilint.ir.text import Choice, Literal, Piece, Text
from cilint.jenkins.parameters import literal_of
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.scopes import log_in
from cilint.migrations.to_gitlab.script.shell import note_predefined
from cilint.migrations.to_gitlab.script.values import Values, joined, merged

BUILT_IMAGE = '"ci-job-$CI_JOB_ID"'


def build_step(tag: Text, dockerfile: Dockerfile, span: Span, needs_context: bool) -> ir.Shell:
    """The `sh` step that Jenkins runs to build an image."""

    def text(*parts: str | Text | None) -> list[Piece]:
        return [
            piece
            for part in parts
            if part
            for piece in (part.pieces if isinstance(part, Text) else [Literal(part, span)])
        ]

    file, context, arguments = dockerfile.file, dockerfile.context, dockerfile.arguments
    pieces = text("docker build -t ", tag)
    pieces += text(" ", arguments) if arguments and arguments.shown.strip() else []
    pieces += text(' -f "', file, '"') if file else []
    pieces += text(' "', context, '"') if context else text(" .") if needs_context or not arguments else []
    return ir.Shell(span, (Text(pieces, span),), ir.Dialect.SH, errexit=True, pipefail=False)


def run_options(arguments: Text | None, values: Values) -> str:
    """The arguments as words. Jenkins splits them and expands variables in them, but no shell reads them."""
    if arguments is None:
        return ""
    note_predefined(arguments.shown, values.job, arguments.span)
    parts: list[tuple[str, bool]] = []
    quotation = ""
    for piece in merged(arguments):
        if not isinstance(piece, Literal):
            if isinstance(piece, Choice) and any(
                re.search(r"""["'$](?!\{)""", text.shown) for _, text in Text((piece,), piece.span).alternatives()
            ):
                raise UntranslatableError(
                    "the container's arguments are chosen at run time, and hold quotes or variables"
                )
            parts.append((values.expansion(piece), True))
            continue
        for token in re.findall(r"(?s)\$\w+|\$\{\w+\}|\s+|.", piece.text):
            if token in "\"'" and quotation in ("", token):
                quotation, token = "" if quotation else token, '"'
            elif token.isspace():
                token = token if quotation else " "
            elif token in ('"\\$`' if quotation else "\\$`;&|<>()*?[#~{"):
                token = f"\\{token}"
            parts.append((token, False))
    if quotation:
        raise UntranslatableError("a quote in the container's arguments is never closed")
    return joined(parts).strip()


def image_name(container: Container) -> Text | None:
    """With the registry that Jenkins would pull it from."""
    image = container.image
    registry = re.sub(r"^\w+://|/.*$", "", literal_of(container.settings.get("registryUrl")) or "")
    if image is None or not registry or "docker.io" in registry or image.shown.startswith(registry):
        return image
    return Text((Literal(f"{registry}/", image.span), *image.pieces), image.span)


def logging_in(container: Container, values: Values) -> Code:
    settings = container.settings
    return log_in(settings.get("registryUrl"), settings.get("registryCredentialsId"), values, container.span)


def run_in(container: Container, values: Values, passed: list[str], limit: str, script: Code) -> code.Item:
    image = image_name(container)
    words = [
        *passed,
        "--pull always" * (container.settings.get("alwaysPull") is True),
        run_options(container.arguments, values),
        values.word(image) if image and not container.dockerfile else BUILT_IMAGE,
        limit and f"timeout {limit}",
    ]
    return code.with_document(values.job.call("in_docker", *filter(None, words)), code.body(script))
