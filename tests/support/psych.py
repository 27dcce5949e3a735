"""Real Psych, and cilint's loader, answering in the same form."""

import json
import subprocess
from pathlib import Path

from cilint.gitlab.loader import load
from cilint.gitlab.nodes import Mapping, ReferenceTag, Scalar, Sequence
from cilint.ir.source import Source
from tests.support.engines import program

REFUSED = "refused"
_CLASSES = {int: "Integer", float: "Float"}


class RubyProcess:
    """A script that answers each line of JSON with another."""

    def __init__(self, script, *arguments):
        command = [program("ruby"), str(script), *arguments]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def ask(self, question):
        print(json.dumps(question), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


class Psych(RubyProcess):
    def __init__(self):
        super().__init__(Path(__file__).with_suffix(".rb"))

    def load(self, text):
        answer = self.ask(text)
        return REFUSED if "error" in answer else _by_key_text(answer["value"])


def _by_key_text(value):
    """Keys as cilint holds them, which is as text. A key that is a list or a mapping is of no use to GitLab."""
    if isinstance(value, list):
        return [_by_key_text(item) for item in value]
    if isinstance(value, dict) and "mapping" in value:
        return {"mapping": {_key_text(key): _by_key_text(item) for key, item in value["mapping"]}}
    if isinstance(value, dict) and "reference" in value:
        return {"reference": _by_key_text(value["reference"])}
    return value


def _key_text(key):
    if isinstance(key, list) or (isinstance(key, dict) and key.keys() & {"mapping", "reference"}):
        raise NotImplementedError("a key that is not a scalar")
    return next(iter(key.values())) if isinstance(key, dict) else key or ""


def ours(text):
    file = load(Source(Path("/.gitlab-ci.yml"), text))
    if file.problems:
        return REFUSED
    return _plain(file.documents[0]) if file.documents else None


def _plain(node):
    if isinstance(node, Mapping):
        return {"mapping": {key: _plain(value) for key, value in node.values.items()}}
    if isinstance(node, Sequence):
        return [_plain(item) for item in node.items]
    if isinstance(node, ReferenceTag):
        return {"reference": None if isinstance(node.path, Scalar) else _plain(node.path)}
    if isinstance(node.value, bool):
        return {"TrueClass" if node.value else "FalseClass": node.string}
    return {_CLASSES[type(node.value)]: node.string} if type(node.value) in _CLASSES else node.value
