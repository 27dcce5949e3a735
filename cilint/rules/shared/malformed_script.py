import re
from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.ir.pipeline import Pipeline
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule
from cilint.shell.hints import is_plain

# A GitLab runner picks the shell, and the files may not show that it is PowerShell or cmd.exe.
_ANOTHER_SHELL = r"\b[A-Z][a-z]+-[A-Z][a-z]|(?i:\$env:|\.exe\b|\bif (?:not )?exist )|%[A-Z_]{2,}%"


@rule("malformed-script", Family.SHELL)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    for where in context.analysis(inventory_of).steps:
        if not where.is_posix or is_plain(where.text):
            continue
        if "${_unknown_}" in where.text or re.search(_ANOTHER_SHELL, where.text):
            continue  # what is out of sight may open or close anything
        script = where.script
        if error := script.syntax_error:
            yield Problem(f"The shell stops with a syntax error: {error.name}.", where.span_of(error.start, error.end))
        for delimiter, start, end in script.unclosed_documents:
            lines = [line.strip() for line in where.text[end:].splitlines()[1:] if line.strip()]
            if delimiter in lines[:-1]:
                yield Problem(
                    f"The `{delimiter}` that should end this here-document is indented, so the commands after it "
                    "become part of the text and never run. Put it at the start of its line.",
                    where.span_of(start, end),
                )
