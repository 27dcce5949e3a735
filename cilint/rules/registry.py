"""Finds the rules. A platform's rules are imported only when a file of that platform is checked."""

import os
from functools import cache
from importlib import import_module

from cilint.ir.pipeline import Platform
from cilint.rules.rule import Rule


@cache
def _rules_in(folder: str) -> dict[str, Rule]:
    names = sorted(os.listdir(os.path.join(os.path.dirname(__file__), folder)))
    modules = [import_module(f"cilint.rules.{folder}.{name[:-3]}") for name in names if name.endswith(".py")]
    return {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}


def rules_for(platform: Platform) -> dict[str, Rule]:
    return _rules_in("shared") | _rules_in(platform.value)


def all_rules() -> dict[str, Rule]:
    return dict(sorted((rules_for(Platform.JENKINS) | rules_for(Platform.GITLAB)).items()))
