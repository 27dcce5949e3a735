import re
from collections.abc import Iterator

from cilint.groovy.nodes import Call, Index, Module, Name, Property, String
from cilint.groovy.scopes import scopes
from cilint.ir.pipeline import Parameter
from cilint.ir.problems import Problem, Related, Severity
from cilint.ir.source import Span
from cilint.ir.steps import Shell, Unknown, walk
from cilint.ir.symbols import SymbolKind
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.project.project import Project
from cilint.rules.rule import Context, Family, rule

MOST_FILES_SEARCHED = 2_000

# Programs, plugins and the job's own checkout read these from the environment.
_READ_ELSEWHERE = (
    r"(?i)(?:\w+_)?(?:proxy|home|opts|(?:c|cxx|cpp|f|ld|make|rust|go)flags|visible_devices|num_threads|addopts)"
    r"|(?:aws|tf_var|ansible|compose|nccl|omp|ompi|slurm|sbatch|ctest|gerrit|npm_config|pip|ccache|cypress|vault)_\w+"
    r"|ghprb\w+|gitlab\w+|cc|cxx|fc|(?:python|ld_library_)?path|lang|tz|ci|sha1|payload|goos|goarch|node_env|rails_env|docker_buildkit"
    r"|docker_host|kubeconfig|\w*(?:branch|refspec)(?:_?name)?"
)
_DUMPS_ENVIRONMENT = r"\b(?:printenv|env) *(?:\| *e?grep|>)"
_FETCHES_OTHER_SCRIPTS = r"\bgit +clone\b|\bgit\b.{0,200}\burl *:|\buserRemoteConfigs"
_MAY_READ_VARIABLES = (
    r"(?i)(?:^|/)(?:\w*makefile|\w*dockerfile|cmakelists|\w*file$|[^./]+$)"
    r"|\.(?:sh|bash|py|pl|rb|js|ts|go|ps1|bat|cmd|mk|cmake|gradle|kts|groovy|xml|ya?ml|json|toml|ini|cfg|tf|j2|env)$"
)


@rule("unused-parameter", Family.UNUSED, Severity.INFO)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    unused = [
        pipeline.parameters[symbol.name]
        for symbol in pipeline.symbols
        if symbol.kind is SymbolKind.PARAMETER and not symbol.uses and not re.fullmatch(_READ_ELSEWHERE, symbol.name)
    ]
    unused = [
        parameter for parameter in unused if parameter.type in ("boolean", "choice", "string", "text", "password")
    ]
    if not unused or _may_be_read_unseen(pipeline):
        return
    mentions = {parameter.name: list(_mentions(pipeline, parameter)) for parameter in unused}
    unused = [parameter for parameter in unused if all(in_comment for _, in_comment in mentions[parameter.name])]
    for parameter in _absent_from_scripts(unused, pipeline, context.project):
        related = tuple(Related(span, "only a comment mentions it") for span, _ in mentions[parameter.name][:1])
        message = (
            f"Nothing in this project reads the parameter `{parameter.name}`, so setting it seems to change nothing."
        )
        yield Problem(f"{message} Use it or remove it.", parameter.span, related)


def _may_be_read_unseen(pipeline: JenkinsPipeline) -> bool:
    if pipeline.is_fragment or pipeline.unread:
        return True
    return any(map(_reads_by_computed_name, pipeline.modules)) or any(
        isinstance(step, Unknown) for step, _ in walk(pipeline.flow)
    )


def _reads_by_computed_name(module: Module) -> bool:
    """Whether `params` or `env` is used whole, or with a name that is not written out."""
    for use in (*scopes(module).uses_of("params"), *scopes(module).uses_of("env")):
        parent = module.parents.get(use)
        if isinstance(parent, Index) and isinstance(parent.index, String) and parent.index.value:
            continue
        if isinstance(parent, Call) and parent.arguments and getattr(parent.arguments[0], "value", None):
            continue
        if isinstance(use, Name) and not (isinstance(parent, Property) and parent.name):
            return True
    return False


def _mentions(pipeline: JenkinsPipeline, parameter: Parameter) -> Iterator[tuple[Span, bool]]:
    """Other spellings that could read it, such as `os.environ['X']` in a script, and whether each is in a comment."""
    name = re.escape(parameter.name)
    pattern = rf"""(?i)(?:[$%.:{{'"]|ENV\{{|(?:\s-e|--env|--build-arg|printenv)[ =]){name}(?![\w=])"""
    for module in pipeline.modules:
        for match in re.finditer(pattern, module.source.text):
            span = Span(module.source, match.end() - len(parameter.name), match.end())
            if span.source is not parameter.span.source or span.line != parameter.span.line:
                yield span, any(start <= span.start < end for start, end in module.comments)


def _absent_from_scripts(parameters: list[Parameter], pipeline: JenkinsPipeline, project: Project) -> list[Parameter]:
    """Every process that a step starts has the parameters in its environment."""
    if not parameters or not any(isinstance(step, Shell) for step, _ in walk(pipeline.flow)):
        return parameters
    names = [name for name in project.paths if re.search(_MAY_READ_VARIABLES, name) and "enkinsfile" not in name]
    if len(names) > MOST_FILES_SEARCHED or re.search(
        f"{_FETCHES_OTHER_SCRIPTS}|{_DUMPS_ENVIRONMENT}", pipeline.source.text
    ):
        return []
    for name in names:
        if parameters and (source := project.find(name)) and source not in pipeline.sources:
            parameters = [parameter for parameter in parameters if parameter.name not in source.text]
    return parameters
