"""Containers that the script builds and starts itself."""

import re
from collections.abc import Collection, Hashable

from cilint.ir import steps as ir
from cilint.ir.placement import Container, Dockerfile
from cilint.ir.source import Span
from cilint.ir.text import Choice, Literal, Piece, Text
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.actions import in_registry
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

    def quoted(path: Text) -> tuple[str | Text, ...]:
        return (path,) if re.fullmatch(r"[\w./+-]+", path.shown) else ('"', path, '"')

    file, context, arguments = dockerfile.file, dockerfile.context, dockerfile.arguments
    pieces = text("docker build -t ", tag)
    pieces += text(" ", arguments) if arguments and arguments.shown.strip() else []
    pieces += text(" -f ", *quoted(file)) if file else []
    pieces += text(" ", *quoted(context)) if context else text(" .") if needs_context or not arguments else []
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
            parts.append((values.expansion(_unquoted(piece) if isinstance(piece, Choice) else piece), True))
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


def _unquoted(choice: Choice) -> Choice:
    """A variable's value is only split into words, so the choice must need no more than that."""

    def plain(text: Text) -> Text:
        pieces: list[Piece] = []
        for piece in merged(text):
            if isinstance(piece, Literal):
                piece = piece._replace(text=re.sub(r"""(["'])([^\s"']+)\1""", r"\2", piece.text))
                if re.search(r"""["'$]""", piece.text):
                    raise UntranslatableError("the container's arguments are chosen, and hold quotes or variables")
            pieces.append(_unquoted(piece) if isinstance(piece, Choice) else piece)
        return Text(pieces, text.span)

    return choice._replace(then=plain(choice.then), otherwise=plain(choice.otherwise))


def image_name(container: Container, built: Collection[Hashable]) -> Text | None:
    """With the registry that Jenkins would pull it from, unless the pipeline has `built` it."""
    image = container.image
    return in_registry(image, container.settings.get("registryUrl")) if image and image.key not in built else image


def logging_in(container: Container, values: Values) -> Code:
    settings = container.settings
    return log_in(settings.get("registryUrl"), settings.get("registryCredentialsId"), values, container.span)


def run_in(container: Container, values: Values, passed: list[str], limit: str, script: Code) -> code.Item:
    image = image_name(container, values.job.names.built_images)
    words = [
        *passed,
        "--pull always" * (container.settings.get("alwaysPull") is True),
        run_options(container.arguments, values),
        values.word(image) if image and not container.dockerfile else BUILT_IMAGE,
        limit and f"timeout {limit}",
    ]
    return code.with_document(values.job.call("in_docker", *filter(None, words)), code.body(script))
