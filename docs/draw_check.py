"""Draws what `cilint check` really prints, for the README: python docs/draw_check.py > docs/check.svg"""

import os
import re
import subprocess
import sys
from html import escape
from pathlib import Path

import click

PROJECT = Path(__file__).parents[1] / "corpus/weekly-tuning/after"
COLUMNS, CHARACTER_WIDTH, LINE_HEIGHT, MARGIN = 118, 7.8, 18, 16
STYLES = {"1": 'font-weight="bold"', "2": 'opacity="0.6"'}
STYLES |= {
    code: f'fill="{colour}"'
    for code, colour in zip(
        ("31", "32", "33", "34", "36"), ("#f47067", "#6bc46d", "#e0b341", "#6cb6ff", "#56d4dd"), strict=True
    )
}


def wrapped(line: str) -> str:
    rows = [""]
    for word in re.findall(r"\S+ *| +", line):
        if len(click.unstyle(rows[-1] + word).rstrip()) > COLUMNS:
            rows.append("")
        rows[-1] += word
    return "\n".join(rows)


def screen(output: str) -> list[list[tuple[str, str]]]:
    """Rows of text with its attributes. Long lines are broken between words."""
    output = "\n".join(map(wrapped, output.split("\n")))
    rows: list[list[tuple[str, str]]] = [[]]
    style = ""
    for code, character in re.findall(r"(?s)\x1b\[(\d+)m|(.)", output):
        if code:
            style = f"{style} {STYLES[code]}" if code != "0" else ""
            continue
        if character == "\n":
            rows.append([])
        else:
            same = rows[-1].pop()[0] if rows[-1] and rows[-1][-1][1] == style else ""
            rows[-1].append((same + character, style))
    return rows


def main() -> None:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    environment = os.environ | {"FORCE_COLOR": "1", "NO_COLOR": ""}
    output = subprocess.run([sys.executable, "-m", "cilint", "check"], cwd=PROJECT, env=environment, **pipes).stdout
    rows = screen("$ cilint check\n" + output.rstrip())
    size = f'width="{COLUMNS * CHARACTER_WIDTH + 2 * MARGIN:.0f}" height="{len(rows) * LINE_HEIGHT + 2 * MARGIN}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">')
    print(f'<rect {size} rx="6" fill="#1c2128"/>')
    for number, row in enumerate(rows, 1):
        spans = "".join(f"<tspan{style}>{escape(text)}</tspan>" for text, style in row)
        place = f'x="{MARGIN}" y="{MARGIN + number * LINE_HEIGHT - 5}"'
        print(f'<text {place} font-size="13" fill="#cdd9e5" xml:space="preserve">{spans}</text>')
    print("</svg>")


if __name__ == "__main__":
    main()
