import re
from collections.abc import Iterator

from cilint.analysis.guards import guards_of, in_every_use
from cilint.ir import globs
from cilint.ir.conditions import Changed, atoms
from cilint.ir.pipeline import Pipeline, Platform
from cilint.ir.problems import Problem
from cilint.ir.source import Span
from cilint.project.project import Project
from cilint.rules.rule import Context, Family, rule

_FEW = 3  # past this many, filters that mostly match nothing are a template's, meant for other repositories


@rule("stale-path-filter", Family.GUARD)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    pipeline, project = context.pipeline, context.project
    filters = [
        (atom.span or test.span, atom.glob)
        for test in context.analysis(guards_of).tests
        for atom in atoms(test.condition)
        if isinstance(atom, Changed) and "$" not in atom.glob
    ]
    distinct = dict.fromkeys(glob for _, glob in filters)
    faults = {glob: _malformed(glob) for glob in distinct}
    if distinct and project.is_whole_checkout and not pipeline.is_fragment:
        absent = {glob: fault for glob in distinct if (fault := _absent(glob, project, pipeline.platform))}
        if len(absent) <= _FEW or len(absent) * 2 <= len(distinct):
            faults = {glob: faults[glob] or absent.get(glob) for glob in distinct}
    uses: Iterator[tuple[Span, str | None]] = ((span, faults[glob]) for span, glob in filters)
    for span, message in in_every_use(uses):
        yield Problem(message, span)


def _malformed(glob: str) -> str | None:
    if start := re.match(r"\.?/", glob):
        return f"No changed path matches `{glob}`, because paths never begin with `{start[0]}`. Remove that."
    if glob.endswith("/"):
        return (
            f"No changed path matches `{glob}`, because only files change. "
            f"Write `{glob}**/*` for all that is in the folder."
        )
    return None


def _absent(glob: str, project: Project, platform: Platform) -> str | None:
    is_shallow = re.fullmatch(r"\*\.\w+", glob) and not globs.matches_any(glob, project.paths)
    if is_shallow and globs.matches_any(f"**/{glob}", project.paths):
        return f"`{glob}` matches only in the top folder, which has no such file. Write `**/{glob}`."
    # A filter on a kind of file, wherever it is, may well be there for files to come.
    if re.match(r"(?:\{(?:[^}]*,)?)?\*", glob) or globs.matches_any(glob, project.paths):
        return None
    modules = project.find(".gitmodules")
    submodules = re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", modules.text) if modules else []
    if any(globs.matches(glob, path) or glob.startswith(f"{path}/") for path in submodules):
        return None
    if platform is Platform.JENKINS and globs.matches_any(glob.lower(), map(str.lower, project.paths)):
        return None
    if globs.is_plain(glob) and any(path.startswith(f"{glob}/") for path in project.paths):
        everything = "**" if platform is Platform.JENKINS else "**/*"
        return f"`{glob}` is a folder, and only files change. Write `{glob}/{everything}` for all that is in it."
    return f"No file in the repository matches `{glob}`, so no edit can trigger this. Correct the path, or remove it."
