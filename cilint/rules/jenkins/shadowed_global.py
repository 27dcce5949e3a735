from collections.abc import Iterator

from cilint.groovy.nodes import Declaration, ListLiteral, MapLiteral, Module, Node, Property, String, Variable
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Problem, Related
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("shadowed-global", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for variable in module.all(Variable):
            if variable.name in ("params", "env") and (read := _misdirected(context.pipeline, module, variable)):
                yield Problem(
                    f"`{variable.name}` is a variable of the script here, so this does not read Jenkins' "
                    f"`{variable.name}.{read.name}`. Rename the variable.",
                    module.span(read),
                    (Related(module.name_span(variable), "this hides the global"),),
                )


def _misdirected(pipeline: JenkinsPipeline, module: Module, variable: Variable) -> Property | None:
    """The first read of a name that the variable cannot have, and that the global would."""
    names = scopes(module)
    is_declared = isinstance(module.parents[variable], Declaration)
    values = names.values_of(variable) if is_declared else []
    is_text = variable.type == "String" or (
        bool(values) and all(isinstance(each, String | ListLiteral) for each in values)
    )
    members = [parent for use in names.uses_of(variable) if isinstance(parent := module.parents.get(use), Property)]
    written = {member.name for member in members if not names.is_read(member)}
    for member in members:
        if is_text and (member.name.isupper() or member.name in pipeline.parameters):
            return member
        is_absent = values and member.name not in written and all(_lacks(value, member.name) for value in values)
        if is_absent and member.name in pipeline.parameters and len(members) == len(names.uses_of(variable)):
            return member
    return None


def _lacks(value: Node, key: str) -> bool:
    return isinstance(value, MapLiteral) and all(entry.name not in (None, key) for entry in value.entries)
