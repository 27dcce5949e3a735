import re
from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.usage import MOST_SEARCHED_FILES
from cilint.ir.problems import Problem, Severity
from cilint.ir.symbols import SymbolKind
from cilint.project.project import Project
from cilint.rules.rule import Context, Family, rule

_READ_BY_TOOLS = (
    r"(CI|GIT|FF|RUNNER|KUBERNETES|DOCKER|SLURM|SBATCH|CUDA|NVIDIA|HIP|ROCR|OMP|CMAKE|CTEST|PIP|CONDA|AWS|TF|SAST|MAVEN"
    r"|GRADLE|NPM|CARGO|RUST|CCACHE|SPACK|NCCL|PYTEST)_\w+|\w*(FLAGS|SCHEDULER_PARAMETERS|(?i:proxy))|CC|CXX|FC|TZ"
    r"|LANG|GO\w+"
)
_MAY_READ_VARIABLES = (
    r"(?i)(\.(sh|bash|py|ps1|bat|cmake|mk|ya?ml|toml|ini|js|ts|rb|go|gradle|sbatch|slurm)|/[^./]+|CMakeLists.txt)$"
)


@rule("unused-variable", Family.UNUSED, Severity.INFO)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    if not pipeline.is_complete or any(job.get("trigger") for job in pipeline.definitions.values()):
        return
    unused = {
        symbol.name: symbol
        for symbol in pipeline.symbols
        if symbol.kind is SymbolKind.PARAMETER
        and not symbol.uses
        and pipeline.parameters[symbol.name].offered
        and not re.fullmatch(_READ_BY_TOOLS, symbol.name)
        and not any(
            re.search(rf"(?m)^[^#\n]*(?<![\w]){re.escape(symbol.name)}\b(?!\"?:)", each.text)
            for each in pipeline.sources
        )
    }
    for name in _unmentioned(set(unused), pipeline, context.project) if unused else ():
        message = (
            f"The form offers `{name}`, but no rule or script reads it, so setting it changes nothing. "
            "Use it or remove it."
        )
        yield Problem(message, unused[name].span)


def _unmentioned(names: set[str], pipeline: GitLabPipeline, project: Project) -> list[str]:
    """Any program that a job starts can read a variable, so the project's scripts are searched too."""
    paths = [path for path in project.paths if re.search(_MAY_READ_VARIABLES, f"/{path}")]
    for path in paths if len(paths) <= MOST_SEARCHED_FILES else ():
        source = project.find(path) if names else None
        if source and source not in pipeline.sources:
            names = {name for name in names if name not in source.text}
    return sorted(names) if len(paths) <= MOST_SEARCHED_FILES else []
