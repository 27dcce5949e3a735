import posixpath
import re
from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.usage import MOST_SEARCHED_FILES, generates_children
from cilint.ir.problems import Problem, Related, Severity
from cilint.project.project import Project
from cilint.rules.rule import Context, Family, rule

_FIRST_KEY = r"(?m)^[\w.\"'][^\n]*:"
_DEFINES_A_JOB = r"(?m)^ {1,4}(?:script|extends|trigger):"


@rule("unused-file", Family.UNUSED, Severity.INFO)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline, project = context.pipeline, context.project
    if not pipeline.is_complete or pipeline.is_child or len(pipeline.sources) == 1 or generates_children(pipeline):
        return
    inside = (source.path for source in pipeline.sources if source.path.is_relative_to(project.root))
    read = {path.relative_to(project.root).as_posix() for path in inside}
    folders = set(map(posixpath.dirname, read)) - {"", "templates"}  # the latter holds components for other projects
    every = [path for path in project.paths if path.endswith((".yml", ".yaml"))] if folders else []
    spare = [path for path in every if posixpath.dirname(path) in folders and path not in read]
    if not spare or len(every) > MOST_SEARCHED_FILES or not (code := _live_text(project, every)):
        return
    for path in spare:
        source, name = project.find(path), posixpath.basename(path)
        if not source or name in code or not re.search(_DEFINES_A_JOB, source.text):
            continue
        if (key := re.search(_FIRST_KEY, source.text)) and not re.search(
            r"(?m)^(?:spec|workflow|stages|include):", source.text
        ):
            include = pipeline.keyword("include")
            yield Problem(
                "No pipeline includes or triggers this file, so its jobs never run. Include it or delete it.",
                source.span(*key.span()),
                (Related(include.span, "its neighbours are included here"),) if include else (),
            )


def _live_text(project: Project, paths: list[str]) -> str:
    """The lines that may name a pipeline file. Empty if one has a wildcard or a variable, and so may name any."""
    sources = filter(None, map(project.find, paths))
    lines = "\n".join(line for each in sources for line in re.findall(r"(?m)^[^#\n]*\.ya?ml", each.text))
    return "" if re.search(r"(?m)(?:include|local):.*[*$]|^[-\s'\"]*[\w./-]*\*[^/\s]*$", lines) else lines
