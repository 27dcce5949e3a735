"""`cilint explain`."""

import click

from cilint.engine.findings import require_known_rules
from cilint.rules.pages import page, summary
from cilint.rules.registry import all_rules


def _complete(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in all_rules() if name.startswith(typed)]


@click.command("explain")
@click.argument("name", metavar="RULE", shell_complete=_complete)
def command(name: str) -> None:
    """Print a rule's page, or list a family's rules.

    \b
    Examples:
      cilint explain syntax-error
      cilint explain masked-exit
    """
    require_known_rules([name], "explain")
    if rule := all_rules().get(name):
        click.echo(f"{page(name)}\nFamily: {rule.family}. Severity: {rule.severity}.")
    for member in (rule for rule in all_rules().values() if rule.family == name):
        click.echo(f"{click.style(member.name, bold=True)}: {summary(member.name)}")
