"""Findings, and the choice of which rules give them."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cilint.errors import CilintError
from cilint.ir.problems import Fix, Problem, Related, Severity
from cilint.ir.source import Span
from cilint.project.config import Config
from cilint.rules.registry import all_rules
from cilint.rules.rule import Family, Rule
from cilint.spelling import near_miss

# A file that could not be read to its end never passes, whatever is selected, suppressed or in the baseline.
UNSILENCEABLE = "syntax-error"


class Finding(NamedTuple):
    rule: str
    family: Family
    severity: Severity
    message: str
    span: Span
    related: tuple[Related, ...] = ()
    fix: Fix | None = None

    @property
    def path(self) -> Path:
        return self.span.source.path

    @property
    def key(self) -> tuple[Path, int, int, str]:
        """Identifies the finding across pipelines and processes, and sorts findings into reading order."""
        return self.path, self.span.start, self.span.end, self.rule

    @property
    def spans(self) -> list[Span]:
        return [self.span, *(place.span for place in self.related)]


def unknown_rule(name: str) -> str | None:
    """What to say if the name is neither a rule nor a family."""
    if name in list(Family) or name in all_rules():
        return None
    meant = near_miss(name, [*all_rules(), *Family])
    return f"`{name}` is not a rule or family; " + (
        f"did you mean `{meant}`?" if meant else "`cilint rules` lists them"
    )


def require_known_rules(names: Iterable[str], where: str) -> None:
    for name in names:
        if complaint := unknown_rule(name):
            raise CilintError(f"{where}: {complaint}")


class Selection(NamedTuple):
    """The command line's choice of rules, which goes over the configuration's."""

    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    def enables(self, rule: Rule, config: Config) -> bool:
        if rule.name == UNSILENCEABLE:
            return True
        select = self.select or config.select
        ignore = self.ignore if self.select else self.ignore + config.ignore
        if rule.name in ignore or rule.name in select:
            return rule.name not in ignore
        return rule.family not in ignore and (not select or rule.family in select)


def make_finding(rule: Rule, problem: Problem, config: Config) -> Finding:
    chosen = None if rule.name == UNSILENCEABLE else config.severity.get(rule.name) or config.severity.get(rule.family)
    severity = chosen or problem.severity or rule.severity
    return Finding(rule.name, rule.family, severity, problem.message, problem.span, problem.related, problem.fix)


def reaches(severity: Severity, threshold: Severity) -> bool:
    order = list(Severity)
    return order.index(severity) <= order.index(threshold)
