"""Puts one line of a user's text into Markdown so that it stays text. In a table, escape `|` afterwards."""

import re


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def code(text: str) -> str:
    mark = "`" * (_longest_backticks(text) + 1)
    padding = " " if "`" in text else ""
    return f"{mark}{padding}{text}{padding}{mark}" if text else ""


def fenced(text: str, language: str = "") -> str:
    mark = "`" * max(_longest_backticks(text) + 1, 3)
    return f"{mark}{language}\n{text.rstrip()}\n{mark}"


def prose(text: str) -> str:
    """A message, in which only a pair of single backticks keeps its meaning."""
    parts = re.split(r"((?<!`)`[^`]+`(?!`))", text)
    parts[::2] = [re.sub(r"[\\`*_\[\]<>&~#!$@]", r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)
