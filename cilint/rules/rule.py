"""What a rule is, and what it is given."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Severity
from cilint.project.project import Project

P = TypeVar("P", bound=Pipeline, covariant=True)
T = TypeVar("T")


class Family(StrEnum):
    MASKED_EXIT = "masked-exit"
    UNUSED = "unused"
    COMMENTED_OUT = "commented-out"
    GUARD = "guard"
    UNDEFINED = "undefined"
    DATAFLOW = "dataflow"
    SCRIPT_FLAGS = "script-flags"
    SECURITY = "security"
    GROOVY = "groovy"
    SHELL = "shell"
    PLACEMENT = "placement"
    INVALID = "invalid"


class Context(Generic[P]):
    """One pipeline under check."""

    def __init__(self, pipeline: P, project: Project) -> None:
        self.pipeline = pipeline
        self.project = project
        self._analyses: dict[object, Any] = {}

    def analysis(self, analyse: Callable[[P, Project], T]) -> T:
        """The result of an analysis, worked out once however many rules ask."""
        if analyse not in self._analyses:
            self._analyses[analyse] = analyse(self.pipeline, self.project)
        result: T = self._analyses[analyse]
        return result


Check = Callable[[Context[Any]], Iterable[Problem]]


class Rule(NamedTuple):
    """Its page is `rules/<name>.md`. A rule with no check is reported by a reader, in `Pipeline.problems`."""

    name: str
    family: Family
    severity: Severity
    check: Check | None = None


def rule(name: str, family: Family, severity: Severity = Severity.WARNING) -> Callable[[Check], Rule]:
    return lambda check: Rule(name, family, severity, check)
