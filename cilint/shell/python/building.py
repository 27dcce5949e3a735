"""The effect of argparse's own calls, given the values that the interpreter worked out."""

from typing import NamedTuple

from cilint.shell.python.flags import Argument, Parser

_TAKE_NOTHING = ("store_true", "store_false", "store_const", "append_const", "count", "help", "version")
_TAKE_VALUES = ("store", "append", "extend")
_HARMLESS = frozenset(
    (
        *("set_defaults", "get_default", "error", "exit", "print_help", "print_usage", "format_help", "format_usage"),
        "register",
    )
)


class Outside(NamedTuple):
    """Something from a module that is not the project's, by its dotted name."""

    name: str


class Commands(NamedTuple):
    """What `add_subparsers` returns."""

    parser: Parser


UNKNOWN = Outside("")
Keywords = dict[str, object]  # `**` is set if more are spread in from something unknown


def escape(value: object) -> None:
    """The value reaches code that is not followed."""
    if isinstance(value, Parser):
        value.known = False
    elif isinstance(value, Commands):
        value.parser.known = False
    elif type(value) in (tuple, dict):
        for item in value.values() if isinstance(value, dict) else value:  # type: ignore[attr-defined]
            escape(item)


def new_parser(keywords: Keywords) -> Parser:
    parser = Parser(abbreviates=keywords.get("allow_abbrev") is not False)
    parser.known = keywords.get("prefix_chars", "-") == "-" and not {"**", "fromfile_prefix_chars"} & set(keywords)
    parser.known &= "exit_on_error" not in keywords
    if keywords.get("add_help") is not False:
        parser.arguments.append(Argument(("-h", "--help"), 0))
    parents = keywords.get("parents", ())
    for parent in parents if type(parents) is tuple else (UNKNOWN,):
        if isinstance(parent, Parser) and parent.known and parent.commands is None:
            parser.arguments += parent.arguments
        else:
            parser.known = False
    if "conflict_handler" in keywords:
        for argument in parser.arguments:
            argument.required = False
    return parser


def call(receiver: Parser | Commands, method: str, values: list[object], keywords: Keywords, origin: object) -> object:
    """`origin` is None where the call may not happen, so that nothing it adds is taken to be required."""
    if isinstance(receiver, Commands):
        receiver.parser.known &= method == "add_parser"
        return _add_parser(receiver.parser, values, keywords)
    if method == "add_argument":
        _add_argument(receiver, values, keywords, origin)
    elif method in ("add_argument_group", "add_mutually_exclusive_group"):
        return receiver
    elif method == "add_subparsers":
        receiver.commands = {}
        receiver.positionals_before_command = sum(not argument.flags for argument in receiver.arguments)
        receiver.known &= not {"**", "parser_class", "action"} & set(keywords) and origin is not None
        return Commands(receiver)
    elif method not in _HARMLESS:
        receiver.known = False
    return UNKNOWN


def _strings(value: object) -> tuple[str, ...] | None:
    return value if type(value) is tuple and all(isinstance(item, str) for item in value) else None


def _add_parser(owner: Parser, values: list[object], keywords: Keywords) -> Parser:
    parser = new_parser(keywords)
    name, aliases = values[0] if values else keywords.get("name"), _strings(keywords.get("aliases", ()))
    if isinstance(name, str) and aliases is not None and owner.commands is not None:
        parser.known &= name not in owner.commands
        owner.commands |= dict.fromkeys((name, *aliases), parser)
    else:
        owner.known = False
    return parser


def _add_argument(parser: Parser, values: list[object], keywords: Keywords, origin: object) -> None:
    names = _strings(tuple(values))
    if not names:
        parser.known = False
        return
    flags = names if names[0].startswith("-") else ()
    action, nargs = keywords.get("action", "store"), keywords.get("nargs", 1)
    count = "..." if nargs == Outside("argparse.REMAINDER") else nargs if isinstance(nargs, int | str) else None
    if action == Outside("argparse.BooleanOptionalAction"):
        flags, count = (*flags, *(f"--no-{flag[2:]}" for flag in flags if flag.startswith("--"))), 0
    elif action in _TAKE_NOTHING:
        count = 0
    elif action not in _TAKE_VALUES or "**" in keywords:
        parser.known &= "**" not in keywords and "Bool" not in str(action)
        count = None  # a class of the script's own decides
    if count not in (None, "?", "*", "+", "...") and not isinstance(count, int):
        count = None
    redeclared = [other for other in parser.arguments if not set(flags).isdisjoint(other.flags)]
    for other in redeclared:
        other.required = False
    certain = origin is not None and not redeclared
    required = certain and keywords.get("required") is True
    parser.arguments.append(Argument(flags, count if certain or flags else None, required, None, origin))
    if certain and count is not None:
        parser.arguments[-1].choices = _choices(keywords)


def _choices(keywords: Keywords) -> tuple[str, ...] | None:
    choices, kind = keywords.get("choices"), keywords.get("type", Outside("str"))
    if isinstance(choices, dict):
        choices = tuple(choices)
    if kind == Outside("int") and type(choices) is tuple and all(type(item) is int for item in choices):
        return tuple(map(str, choices))
    return _strings(choices) if kind == Outside("str") else None
