"""Writes the tree as Groovy 2.4. Whatever characters a text holds, Groovy reads the same ones back."""

import re
from collections.abc import Iterator
from textwrap import wrap

from cilint.migrations.to_jenkins.code import (
    NOTHING,
    Argument,
    Assignment,
    Call,
    Clause,
    Code,
    Comment,
    Deferred,
    Expression,
    Items,
    Lines,
    Mapping,
    Statements,
    String,
    Sum,
)

WIDTH = 130
INDENT = "    "
LONGEST_CONSTANT = 10_000  # characters, at up to 6 of the 65,535 bytes that the JVM allows a string constant
LONGEST_LIST = 200  # Jenkins compiles list literals of up to 250 items
_WITHOUT_BRACKETS = (
    "sh",
    "bat",
    "bash",
    "containerBash",
    "containerSh",
    "echo",
    "error",
    "input",
    "archiveArtifacts",
    "junit",
    "name",
    "values",
)
_NAMED_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\"}


def _escaped(text: str, special: str, kept: str = "") -> str:
    def escape(character: str) -> str:
        if character in kept:
            return character
        if character in _NAMED_ESCAPES:
            return _NAMED_ESCAPES[character]
        if character in special:
            return "\\" + character
        if character.isprintable():
            return character
        units = character.encode("utf-16-be", "surrogatepass").hex()
        return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))

    return re.sub(r"[^\w .,/=-]", lambda match: escape(match[0]), text)


def quote(text: str) -> str:
    if len(text) > LONGEST_CONSTANT:
        starts = range(0, len(text), LONGEST_CONSTANT)
        return "(" + " + ".join(quote(text[start : start + LONGEST_CONSTANT]) for start in starts) + ")"
    return "'" + _escaped(text, "'") + "'"


def _string(value: String) -> str:
    if value.literal is not None:
        return quote(value.literal)
    parts = (
        Code(quote(part)) if isinstance(part, str) and len(part) > LONGEST_CONSTANT else part for part in value.parts
    )
    return '"' + "".join(_escaped(part, '"$') if isinstance(part, str) else f"${{{part.text}}}" for part in parts) + '"'


def _lines(text: str, indent: str) -> str:
    if len(text) > LONGEST_CONSTANT:
        cut = text.rfind("\n", 0, LONGEST_CONSTANT) + 1 or text.index("\n") + 1
        head = _lines(text[:cut], indent) if cut <= LONGEST_CONSTANT else quote(text[:cut])
        return f"{head} + {_lines(text[cut:], indent)}" if text[cut:] else head
    body = re.sub("''+", lambda run: "\\'" * len(run[0]) if len(run[0]) > 2 else run[0], _escaped(text, "", "\n\t"))
    # Groovy's `stripIndent` and that of newer JVMs treat other white space differently, so such text is not indented.
    if re.search(r"[^\S\n]\n|[^\S\n\t ]|\A\s", text):
        return f"'''\\\n{body}'''"
    inner = indent + INDENT
    indented = "".join(f"{inner}{line}\n" if line else "\n" for line in body.split("\n")[:-1])
    return f"'''\\\n{indented}{inner}'''.stripIndent()"


def _argument(argument: Argument, indent: str | None) -> str:
    name = argument.name if argument.name.isascii() and argument.name.isidentifier() else quote(argument.name)
    prefix = f"{name}: " if argument.name else ""
    return prefix + (flat(argument.value) if indent is None else _fitted(argument.value, indent, len(prefix) + 1))


def flat(value: Expression) -> str:
    """The expression on one line."""
    match value:
        case Code():
            return value.text
        case String():
            return _string(value)
        case Lines():
            return quote(value.text)
        case Items():
            return f"[{', '.join(map(flat, value.values))}]"
        case Sum():
            return " + ".join(map(flat, value.values))
        case Deferred():
            return f"{{ {flat(value.value)} }}"
        case Mapping():
            return f"[{', '.join(_argument(entry, None) for entry in value.entries) or ':'}]"
    return f"{value.name}({', '.join(_argument(argument, None) for argument in value.arguments)})"


def _has_lines(value: Expression) -> bool:
    if isinstance(value, Call):
        return any(_has_lines(argument.value) for argument in value.arguments)
    return isinstance(value, Lines) or (isinstance(value, Sum) and any(map(_has_lines, value.values)))


def _one_a_line(entries: tuple[Argument, ...], indent: str) -> str:
    inner = indent + INDENT
    return ",".join(f"\n{inner}{_argument(entry, inner)}" for entry in entries) + f"\n{indent}"


def _fitted(value: Expression, indent: str, taken: int) -> str:
    """The expression, over several lines if it does not fit beside `taken` other characters."""
    if not _has_lines(value) and len(indent) + taken + len(line := flat(value)) <= WIDTH and "\n" not in line:
        return line
    match value:
        case Code():
            return value.text.replace("\n", "\n" + indent)
        case Lines():
            return _lines(value.text, indent)
        case Items(values) if values:
            lists = (values[start : start + LONGEST_LIST] for start in range(0, len(values), LONGEST_LIST))
            return " + ".join(f"[{_one_a_line(tuple(map(Argument, items)), indent)}]" for items in lists)
        case Mapping(entries) if entries:
            return f"[{_one_a_line(entries, indent)}]"
        case Sum():
            *heads, last = value.values
            head = "".join(f"{_fitted(term, indent, taken)} + " for term in heads)
            return head + _fitted(last, indent, taken + len(head.rpartition("\n")[2]))
        case Deferred():
            return f"{{ {_fitted(value.value, indent, taken + 4)} }}"
        case Call(name, arguments) if arguments:
            *heads_, tail = arguments
            head = f"{name}({''.join(f'{_argument(argument, None)}, ' for argument in heads_)}"
            head += f"{tail.name}: " if tail.name else ""
            hugs = (
                isinstance(tail.value, Items | Sum | Lines | Deferred) and len(indent) + taken + len(head) < WIDTH - 8
            )
            if (
                hugs
                and not any(isinstance(argument.value, Items) for argument in heads_)
                and not any(_has_lines(argument.value) for argument in heads_)
            ):
                return f"{head}{_fitted(tail.value, indent, taken + len(head) + 1)})"
            return f"{name}({_one_a_line(arguments, indent)})"
    return flat(value)


def _call(statement: Call, indent: str) -> str:
    if statement.body is not None and not statement.arguments:
        return statement.name
    first = statement.arguments[0].value if statement.arguments else None
    is_text = isinstance(first, Lines | String) and len(flat(first)) < LONGEST_CONSTANT
    if statement.body is None and is_text and statement.name in _WITHOUT_BRACKETS:
        line = f"{statement.name} {', '.join(_argument(argument, indent) for argument in statement.arguments)}"
        if len(statement.arguments) == 1 or len(indent + line) <= WIDTH:
            return line
    return _fitted(statement, indent, 2)


def _block(head: str, body: Statements, indent: str) -> list[str]:
    inner = list(_statements(body, indent + INDENT))
    text = inner[0].strip() if len(inner) == 1 else "\n"
    stays_short = head.split("(")[0] in ("steps", "when", "expression") or text.startswith("steps {") or "{" not in text
    is_open = head.startswith(("def ", "try", "catch", "finally", "if ", "parameters", "stages", "script"))
    if (
        stays_short
        and not is_open
        and "\n" not in head + text
        and text[:2] != "//"
        and len(indent + head + text) < WIDTH - 3
    ):
        return [f"{indent}{head} {{ {text} }}"]
    return [f"{indent}{head} {{", *inner, f"{indent}}}"]


def _statements(statements: Statements, indent: str) -> Iterator[str]:
    lines: list[str] = []
    for statement in statements:
        match statement:
            case Code():
                lines.append(indent + statement.text.replace("\n", "\n" + indent))
            case Comment():
                shown = re.sub(r"\\(?=u)", "\\\\ ", statement.text)  # or Groovy would read an escape, even here
                for line in wrap(shown, WIDTH - len(indent) - 3) if statement.wraps else shown.splitlines():
                    lines.append(f"{indent}// {''.join(c if c.isprintable() else ' ' for c in line)}".rstrip())
            case Assignment():
                target = f"{statement.target} = " if statement.target else "return "
                lines.append(indent + target + _fitted(statement.value, indent, len(target)))
            case Clause():
                block = _block(statement.head.replace("\n", "\n" + indent), statement.body, indent)
                if statement.head.startswith(("catch", "finally")):
                    block[0] = f"{lines.pop()} {block[0].lstrip()}"
                lines += block
            case Call(optional=True) if statement.arguments[0].value == NOTHING:
                lines += _statements(statement.body or (), indent)
            case Call(body=None):
                lines.append(indent + _call(statement, indent))
            case Call():
                lines += _block(_call(statement, indent), statement.body or (), indent)
    yield from lines


def printed(statements: Statements) -> str:
    return "\n".join(_statements(statements, "")) + "\n"
