"""Stashes, archives and reports."""

import re

from cilint.ir import steps as ir
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.ir.text import Hole, Literal, Text
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import variables_to
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.job import Scope
from cilint.migrations.to_gitlab.script.values import Values, merged

STASHES, ARCHIVE = ".stash/", ".archive/"
KEPT_LATER = "GitLab collects the files when the job ends, whether or not this step was reached."


def _listed(patterns: tuple[Text, ...], span: Span) -> Text:
    pieces = [piece for pattern in patterns for piece in (Literal(",", span), *pattern.pieces)]
    return Text(pieces[1:] or (Literal("**", span),), span)


def _arguments(step: ir.Stash | ir.Archive | ir.Report, values: Values) -> list[str]:
    excludes = () if isinstance(step, ir.Report) else step.excludes
    return [values.word(_listed(patterns, step.span)) for patterns in (step.paths, excludes)[: 1 + bool(excludes)]]


def gitlab_paths(patterns: tuple[Text, ...], values: Values, scope: Scope) -> list[str] | None:
    """The patterns as `artifacts` reads them, or None if only the script knows what they come to."""
    paths = []
    for pattern in patterns:
        parts = [_path(part, values) for part in (*scope.directory, pattern)]
        path = ""
        for part in parts:
            if part is None:
                return None
            path = part if part.startswith(("/", "${CI_PROJECT_DIR}")) or not path else f"{path.rstrip('/')}/{part}"
        path = re.sub(r"^(\$\{CI_PROJECT_DIR\}/|\./)+", "", path)
        if path.startswith("/") or ".." in path.split("/") or "," in path:
            return None
        paths.append(re.sub(r"(?:(?<![^/])\*\*|(?<=/))$", "**/*", path))
    return paths


def _path(text: Text, values: Values) -> str | None:
    path = ""
    for piece in merged(text):
        if isinstance(piece, Literal):
            if re.search(r"[$\[\]{}]", piece.text):
                return None
            path += values.slot(piece) or piece.text.replace("\\", "/")
            continue
        if (
            not isinstance(piece, Hole)
            or piece.reference.transforms
            or piece.reference.name in values.job.names.environment
        ):
            return None
        if piece.reference.kind not in (Kind.PARAMETER, Kind.FACT) and piece.reference.name not in variables_to(
            "gitlab"
        ):
            return None
        path += f"${{{values.variable(piece.reference, piece.span)}}}"
    return path.strip()


def _require(step: ir.Stash | ir.Archive | ir.Report, values: Values) -> Code:
    """Fails, as Jenkins does, if no file matches."""
    if step.may_be_empty:
        return []
    arguments = _arguments(step, values)
    glob = _as_shell_glob(arguments)
    return [code.command(f"ls -d {glob}" if glob else values.job.call("files", *arguments, ">/dev/null"))]


def _as_shell_glob(arguments: list[str]) -> str | None:
    """The one pattern, if a shell reads it as Ant does."""
    plain = re.fullmatch(r"""(['"]?)((?!-)(?:[\w./+-]|\*(?!\*)|\$\{?\w+\}?)*[\w*}])\1""", " ".join(arguments))
    return plain[2] if plain else None


def _tolerating_none(text: str, step: ir.Stash | ir.Archive | ir.Report) -> Code:
    return [code.safe(f"{text} || true") if step.may_be_empty else code.command(text)]


def _copy(step: ir.Archive | ir.Report, values: Values, folder: str) -> Code:
    return _tolerating_none(
        values.job.call("copy_files", f'"$CI_PROJECT_DIR/{folder}"', *_arguments(step, values)), step
    )


def write_stash(step: ir.Stash, values: Values, scope: Scope) -> Code:
    job = values.job
    job.account.exact(Subject.ARTIFACT, step.span)
    if step in job.in_place:
        job.outputs.paths |= dict.fromkeys(gitlab_paths(step.paths, values, scope) or ())
        return _require(step, values)
    return _tolerating_none(job.call("stash", values.word(step.name), *_arguments(step, values)), step)


def write_unstash(step: ir.Unstash, values: Values, scope: Scope) -> Code:
    values.job.account.exact(Subject.ARTIFACT, step.span)
    return [] if step in values.job.in_place else [code.command(values.job.call("unstash", values.word(step.name)))]


def write_archive(step: ir.Archive, values: Values, scope: Scope) -> Code:
    job = values.job
    paths, excludes = (gitlab_paths(patterns, values, scope) for patterns in (step.paths, step.excludes))
    if paths is None or excludes is None or step not in job.in_place:
        items = _copy(step, values, ARCHIVE)
        job.outputs.paths[ARCHIVE] = None
        job.account.approximate(
            Subject.ARTIFACT, step.span, f"The files are kept under `{ARCHIVE}`, as they are at this step."
        )
        return items
    job.outputs.paths |= dict.fromkeys(paths)
    job.outputs.excludes |= dict.fromkeys(excludes)
    job.account.approximate(Subject.ARTIFACT, step.span, KEPT_LATER)
    return _require(step, values)


def write_report(step: ir.Report, values: Values, scope: Scope, make_unstable: Code) -> Code:
    job = values.job
    if step.format != "junit":
        raise UntranslatableError(f"GitLab has no report of the kind `{step.format}`")
    paths = gitlab_paths(step.paths, values, scope)
    if paths is None or step not in job.in_place:
        paths, items = [f"{ARCHIVE}junit/**/*.xml"], _copy(step, values, f"{ARCHIVE}junit")
    else:
        items = _require(step, values)
    known = job.outputs.reports.setdefault("junit", [])
    known += (path for path in paths if path not in known)
    job.account.exact(Subject.ARTIFACT, step.span)
    if step.sets_result:
        arguments = _arguments(step, values)
        glob = _as_shell_glob(arguments)
        is_fixed = glob and "$" not in glob  # a variable may hold a pattern that only Ant reads
        test = f"grep -qsE '<(failure|error)([ />]|$)' {glob}" if is_fixed else job.call("tests_failed", *arguments)
        items.append(code.conditional(test, make_unstable))
    return items
