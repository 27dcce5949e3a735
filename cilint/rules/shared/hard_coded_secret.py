import re
from collections.abc import Iterator

from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.ir.secrets import written_secrets
from cilint.rules.rule import Context, Family, rule

_PLACEHOLDER = (
    r"""(?i)x{4}|\*\*|[<>${}()'"]|^(.)\1*$|pass|secret|token|example|change|your|dummy|test|^x-oauth-basic$"""
)
# A service that the job itself starts has a bare name, and its password protects nothing.
_OWN_SERVICE = r"@(?:[\w-]+|127\.0\.0\.1|\$\S*|[\w.-]*\.(?:local|test)|(?:[\w.-]+\.)?example\.\w+)(?![\w.-])"


@rule("hard-coded-secret", Family.SECURITY)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for source in context.pipeline.sources:
        for start, end in written_secrets(source.text):
            if not re.search(_PLACEHOLDER, source.text[start:end]) and not re.match(
                _OWN_SERVICE, source.text[end : end + 300]
            ):
                yield Problem(
                    "This credential is written in the file, so everyone who can read the repository has it. "
                    "Revoke it, and keep the new one in the platform's credentials or masked variables.",
                    source.span(start, end),
                )
