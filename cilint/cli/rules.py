"""`cilint rules`."""

import json

import click

from cilint.ir.pipeline import Platform
from cilint.rules.pages import summary
from cilint.rules.registry import all_rules, rules_for
from cilint.rules.rule import Family


@click.command("rules")
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to print.")
def command(output_format: str) -> None:
    """List the rules by family.

    \b
    Example:
      cilint rules --format json
    """
    rules = sorted(all_rules().values(), key=lambda rule: list(Family).index(rule.family))
    platforms = {rule.name: [platform for platform in Platform if rule.name in rules_for(platform)] for rule in rules}
    if output_format == "json":
        rows = [
            {
                "rule": name,
                "family": family,
                "severity": severity,
                "platforms": platforms[name],
                "summary": summary(name),
            }
            for name, family, severity, _ in rules
        ]
        click.echo(json.dumps(rows, indent=2))
        return
    width = max(map(len, platforms))
    for family in Family:
        click.secho(family, bold=True)
        for rule in (rule for rule in rules if rule.family is family):
            platform = "both" if len(platforms[rule.name]) > 1 else platforms[rule.name][0]
            click.echo(f"  {rule.name:<{width}}  {rule.severity:<7}  {platform:<7}  {summary(rule.name)}")
