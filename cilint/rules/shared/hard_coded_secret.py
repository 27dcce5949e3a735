from collections.abc import Iterator

from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.ir.secrets import real_secrets
from cilint.rules.rule import Context, Family, rule


@rule("hard-coded-secret", Family.SECURITY)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for source in context.pipeline.sources:
        for start, end in real_secrets(source.text):
            yield Problem(
                "This credential is written in the file, so everyone who can read the repository has it. "
                "Revoke it, and keep the new one in the platform's credentials or masked variables.",
                source.span(start, end),
            )
