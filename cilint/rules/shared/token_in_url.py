import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem, Severity
from cilint.rules.rule import Context, Family, rule

_VARIABLE = r"""["']?(\$\{?(\w+)\}?)"""
_IN_URL = (
    rf"""://(?:[^/\s:@]{{0,200}}:)?{_VARIABLE}["']?(?::x-oauth-basic)?@|[?&](?i:\w{{0,20}}token|api_?key)={_VARIABLE}"""
)
_SECRET_NAME = r"(?i)token|secret|pass|psw|pwd|(?:^|_)pat$|key|cred|auth"
_DIE_WITH_THE_JOB = ("CI_JOB_TOKEN", "CI_BUILD_TOKEN")


@rule("token-in-url", Family.SECURITY, Severity.INFO)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for where in context.analysis(inventory_of).steps:
        for found in re.finditer(_IN_URL, where.text) if "://" in where.text else ():
            group = 1 if found[1] else 3
            name = found[group + 1]
            if re.search(_SECRET_NAME, name) and name not in _DIE_WITH_THE_JOB:
                yield Problem(
                    f"`{name}` is part of a URL, so it shows in the process list of a shared machine and can stay in "
                    "`.git/config` or a server's log. Use a credential helper, or a header read from a file.",
                    where.span_of(*found.span(group)),
                )
