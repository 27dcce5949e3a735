"""Flags are judged as argparse judges them. The scripts that run here are the tests' own."""

import argparse
import contextlib
import io
from pathlib import Path
from random import Random

import pytest

from cilint.ir.source import Source
from cilint.shell.python.flags import refusals
from cilint.shell.python.interpreter import command_line_parser

DECLARATIONS = [
    '"--test-dir"',
    '"--test-name", "-t"',
    '"--arch", "--gpu_arch", choices=["gfx90a", "gfx942"]',
    '"--output", "-o", required=True',
    '"--verbose", "-v", action="count"',
    '"--sizes", nargs="+", type=int, choices=(1, 2)',
    '"--cache", action=argparse.BooleanOptionalAction',
    '"--level", nargs="?", choices={"low", "high"}',
    '"--pair", nargs=2',
]
PHRASES = [
    *("--test-dir a", "--test_dir a", "--test a", "--test-d=a", "-t a", "-ta", "--arch gfx942", "--arch gfx1100"),
    *("--gpu_arch=gfx90a", "--gpu-arch gfx90a", "--output f", "--out f", "-o f", "-of", "-v", "-vv", "--verb", "-x"),
    *("--sizes 1 2", "--sizes 1 3", "--cache", "--no-cache", "--nocache", "--level", "--level mid", "--pair a -1"),
]


def parser_of(text, modules=None):
    sources = {name: Source(Path(f"/p/{name}.py"), code) for name, code in (modules or {}).items()}
    return command_line_parser(Source(Path("/p/main.py"), text), lambda name, _: sources.get(name))


def generate(random):
    def declare(name):
        return [f"{name}.add_argument({each})" for each in random.sample(DECLARATIONS, random.randint(3, 9))]

    def phrases():
        return " ".join(random.sample(PHRASES, random.randint(0, 2)) + ["-o f"] * (random.random() < 0.6)).split()

    lines = ["import argparse", f"parser = argparse.ArgumentParser(allow_abbrev={random.random() < 0.8})"]
    words = phrases()
    if random.random() < 0.3:
        lines += [
            "commands = parser.add_subparsers()",
            'run = commands.add_parser("run", aliases=["r"])',
            *declare("run"),
        ]
        words = [random.choice(["run", "run", "r", "ru"]), *words]
    else:
        lines += declare("parser")
    return "\n".join(lines) + "\n", words


def is_refused(text, words):
    names = {"argparse": argparse}
    exec(text, names)
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            names["parser"].parse_args(words)
    except SystemExit:
        return True
    return False


def test_against_argparse():
    refused = caught = 0
    for seed in range(400):
        text, words = generate(Random(seed))
        parser, _ = parser_of(text + "parser.parse_args()\n")
        found, real = refusals(parser, words), is_refused(text, words)
        assert real or not found, (text, words)
        refused += real
        caught += bool(found)
    assert 100 < refused < 350
    assert caught >= 0.95 * refused


START = "import argparse, sys\n"
KNOWN = {
    "main": "def main(argv=None):\n p = argparse.ArgumentParser()\n p.add_argument('--a')\n p.parse_args(argv)\n"
    "if __name__ == '__main__':\n sys.exit(main(sys.argv[1:]))",
    "default": "def main(args=None):\n if args is None:\n  args = sys.argv[1:]\n p = argparse.ArgumentParser()\n"
    " p.add_argument('--a')\n p.parse_args(args)\nmain()",
    "group": "p = argparse.ArgumentParser()\np.add_argument_group('g').add_argument('--a')\np.parse_args()",
    "parent": "b = argparse.ArgumentParser(add_help=False)\nb.add_argument('--a')\n"
    "argparse.ArgumentParser(parents=[b]).parse_args()",
    "loop": "p = argparse.ArgumentParser()\nfor name in ('--z', '--a'):\n p.add_argument(name)\np.parse_args()",
    "branch": "p = argparse.ArgumentParser()\nif sys.platform:\n p.add_argument('--a')\n"
    " p.add_argument('--r', required=True)\np.parse_args()",
    "imported": "from options import build\nbuild().parse_args()",
    "extended": "import options as o\np = argparse.ArgumentParser()\no.extend(p)\np.parse_args()",
}
OPTIONS = (
    "from argparse import ArgumentParser\ndef extend(p):\n p.add_argument('--a')\n"
    "def build():\n p = ArgumentParser()\n extend(p)\n return p\n"
)
UNKNOWN = {
    "outside code": "import torch\ntorch.add_flags(p)",
    "computed name": "for name in dir():\n p.add_argument('--' + name)",
    "changed list": "names = ['--z']\nnames.append('--b')\nfor name in names:\n p.add_argument(name)",
    "stored": "class C: pass\nc = C()\nc.p = p",
    "argv changed": "sys.argv.remove('--b')",
    "decorator": "def flag(f):\n p.add_argument('--b')\n@flag\ndef f(): pass",
    "alias of the method": "add = p.add_argument\nadd('--b')",
    "comprehension": "[p.add_argument(name) for name in dir()]",
    "remainder": "p.add_argument('rest', nargs=argparse.REMAINDER)",
    "lenient": "p.parse_known_args()",
    "other words": "p.parse_args(sys.argv[2:])",
}


@pytest.mark.parametrize("name", KNOWN)
def test_follows_the_script(name):
    parser, _ = parser_of(START + KNOWN[name] + "\n", {"options": OPTIONS})
    assert not refusals(parser, ["--a", "1"])
    assert [found.given for found in refusals(parser, ["--a", "1", "--b"])] == ["--b"]


@pytest.mark.parametrize("name", UNKNOWN)
def test_abstains(name):
    found = parser_of(f"{START}p = argparse.ArgumentParser()\n{UNKNOWN[name]}\np.parse_args()\n")
    assert not (found and refusals(found[0], ["--b"], found[1]))
