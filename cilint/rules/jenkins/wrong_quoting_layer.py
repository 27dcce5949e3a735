import re
from collections.abc import Iterator

from cilint.analysis.scripts.edits import fix, replace
from cilint.analysis.scripts.inventory import Inventory, inventory_of
from cilint.analysis.scripts.located import Located
from cilint.analysis.scripts.splices import interpolation_of, splices
from cilint.analysis.scripts.variables import environment_names
from cilint.groovy.nodes import Variable
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.project.project import Project
from cilint.rules.rule import Context, Family, rule

_READ = re.compile(r"\$\{?(\w+)")
_PROPERTY = re.compile(r"\$\{\w+\.\w|\$(?:params|env)\.\w")


def _properties(where: Located) -> Iterator[Problem]:
    for read in where.script.reads if _PROPERTY.search(where.text) else ():
        bare = read.name in ("params", "env") and re.compile(r"\.\w+").match(where.text, read.end)
        if not (bare or re.match(r"\.\w", read.modifier)) or read.name in where.script.sets:
            continue
        end = bare.end() if bare else read.end
        name = where.text[read.start : end].partition(".")[2].removesuffix("}")
        is_variable = read.name in ("params", "env") and name.isidentifier()
        at = where.text.index(read.name, read.start)
        effect = f"expands an empty `${read.name}`" if bare else "stops with `Bad substitution`"
        advice = (
            f"Write `${{{name}}}`, which the shell finds in its environment."
            if is_variable
            else "Use a double-quoted string."
        )
        yield Problem(
            f"Groovy does not interpolate this, so the shell reads it and {effect}. {advice}",
            where.span_of(read.start, end),
            fix=fix(f"Remove `{read.name}.`", replace(where, at, at + len(read.name) + 1, "")) if is_variable else None,
        )


def _groovy_local(pipeline: JenkinsPipeline, name: str, span: Span) -> Span | None:
    for module in pipeline.modules:
        if module.source is span.source:
            found = scopes(module)
            method = next((node for node in module.methods if node.start <= span.start < node.end), None)
            for variable, end in found.ends.items():
                if (
                    variable.name == name
                    and variable.end <= span.start < end
                    and found.definition_at(variable) is method
                ):
                    return span.source.span(variable.start, variable.start + len(name))
    return None


def _groovy_names(pipeline: JenkinsPipeline, _project: Project) -> set[str]:
    return {variable.name for module in pipeline.modules for variable in module.all(Variable)}


def _locals(context: Context[JenkinsPipeline], where: Located) -> Iterator[Problem]:
    spliced = {offset for offset, _ in where.holes}
    names = {found[1] for found in _READ.finditer(where.text) if found.start() not in spliced}
    if not names or names.isdisjoint(context.analysis(_groovy_names)) or where.is_inside_unknown_code:
        return
    script = where.script
    if not script.readable or not {"source", ".", "eval"}.isdisjoint(script.calls):
        return
    for read in script.reads:
        if read.start in spliced or read.modifier or read.name in script.sets or not read.name.isidentifier():
            continue
        span = where.span_of(read.start, read.end)
        if read.name.isupper() and f"env.{read.name}" in span.source.text:
            continue
        declared = _groovy_local(context.pipeline, read.name, span)
        if declared and read.name.upper() not in context.analysis(environment_names):
            yield Problem(
                f"`{read.name}` is a Groovy variable, which the shell cannot see, so this is empty. "
                "Pass it with `withEnv`, or let Groovy interpolate it.",
                span,
                (Related(declared, "It is declared here."),),
            )


def _shell_variables(context: Context[JenkinsPipeline], inventory: Inventory) -> Iterator[Problem]:
    for where, hole, offset in splices(inventory):
        kind, name, _ = hole.reference
        if (
            kind is not Kind.VARIABLE
            or not where.is_posix
            or not any(name + end in where.text for end in ("=", " in "))
        ):
            continue
        mark, found = where.script.sets.get(name), interpolation_of(context.pipeline, hole.span)
        if not mark or mark.start > offset or not found or found[0].text not in (f"${name}", f"${{{name}}}"):
            continue
        own_values = (assigned.word for assigned in where.script.assignments if assigned.name == name)
        if any(f"${{{name}}}" in word.text for word in own_values) or name.upper() in context.analysis(
            environment_names
        ):
            continue
        span, quote = found
        escape = Fix("Escape the `$`", (Edit(span._replace(end=span.start), "\\"),)) if quote[0] == '"' else None
        yield Problem(
            f"The script sets `{name}`, but Groovy evaluates this before the script runs, and fails if it knows no "
            "such name. Escape the `$`.",
            span,
            (Related(where.span_of(mark.start, mark.end), "The script sets it here."),),
            escape,
        )


@rule("wrong-quoting-layer", Family.SHELL)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    inventory = context.analysis(inventory_of)
    for where in inventory.steps:
        if where.is_posix and "$" in where.text:
            yield from _properties(where)
            yield from _locals(context, where)
    yield from _shell_variables(context, inventory)
