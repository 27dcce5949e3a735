"""Names for stages and functions."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import takewhile

from cilint.ir.source import Source, Span


class Names:
    """Hands out each name once."""

    def __init__(self, pattern: str = "{}{}") -> None:
        self.pattern = pattern
        self.uses: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        name = wanted
        while name in self.uses:
            self.uses[wanted] += 1
            name = self.pattern.format(wanted, self.uses[wanted])
        self.uses[name] = 1
        return name


def function_name(title: str, kind: str) -> str:
    """Such as `buildCudaJob` for `.build-cuda`. The kind keeps it apart from steps and keywords."""
    words = [word for word in re.findall(r"[A-Za-z0-9]+", title)[:8] if word.lower() not in (kind, "template")]
    if not words or words[0][0].isdigit():
        words.insert(0, "run")
    first, *rest = (word.lower() if word.isupper() else word for word in (*words, kind))
    return first[0].lower() + first[1:] + "".join(word[0].upper() + word[1:] for word in rest)


@lru_cache(maxsize=256)
def _top_keys(source: Source) -> list[tuple[int, str]]:
    keys = re.finditer(r"(?m)^([^\s#-].*?):(?:\s|$)", source.text)
    return [(key.start(), key[1].strip("\"'")) for key in keys]


def owner(span: Span) -> str:
    """The job or template under which something is written."""
    keys = _top_keys(span.source)
    index = bisect_right(keys, span.start, key=lambda key: key[0])
    return keys[index - 1][1] if index else ""


def common_start(names: list[str]) -> str:
    return "".join(
        letters[0] for letters in takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    )
