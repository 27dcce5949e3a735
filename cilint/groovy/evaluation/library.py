"""The classes of Java and Groovy that pipelines use."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cilint.groovy.evaluation import comparisons, matching
from cilint.groovy.evaluation.merging import boolean
from cilint.groovy.evaluation.operators import binary, cast
from cilint.groovy.evaluation.regexes import Pattern
from cilint.groovy.evaluation.texts import as_string, concatenated, pieces_of
from cilint.groovy.evaluation.values import Call, Cell, Collection, Object, Str, Unknown, Value, string, type_of, words
from cilint.ir.conditions import Condition
from cilint.ir.source import Span
from cilint.ir.text import Piece

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator

PACKAGES = ("java.", "groovy.", "org.", "com.", "io.", "net.")
# Their methods and constructors make data and do nothing else.
CLASSES = words(
    """Arrays Math
    Integer Long Double Float Boolean String Character BigDecimal BigInteger Date Calendar TimeZone Locale
    Instant Duration LocalDate LocalDateTime ZonedDateTime ZoneId ZoneOffset DateTimeFormatter SimpleDateFormat
    TimeUnit TimeCategory UUID Random URLEncoder URLDecoder URI Base64 MessageDigest Pattern Matcher Closure
    JsonOutput JsonSlurper JsonSlurperClassic JsonBuilder XmlSlurper XmlParser StringBuilder StringBuffer
    StringWriter Paths System"""
)
_QUERIES = ("asList", "toString", "currentTimeMillis", "nanoTime", "getenv", "getProperty", "lineSeparator")
_CONTAINERS = {"ArrayList": "list", "LinkedList": "list", "LinkedHashMap": "map", "LinkedHashSet": "set"}
_SAFE_FOR_THREADS = {"ConcurrentHashMap": "HashMap", "Hashtable": "HashMap", "CopyOnWriteArrayList": "ArrayList"}


class Thrown(Object):
    """An exception."""

    def __init__(self, message: Value, was_caught: bool = False) -> None:
        self.message = message
        self.was_caught = was_caught

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return Unknown(span, "it comes from an exception")

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        return Unknown(call.span, "it comes from an exception")

    def show(self, evaluator: Evaluator, span: Span) -> Value:
        return Unknown(span, "it comes from an exception")


class _Builder(Object):
    """A `StringBuilder`."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name in ("append", "leftShift") and len(call.arguments) == 1:
            text = as_string(evaluator, evaluator.read(self.cell), call.span)
            evaluator.store(self.cell, binary(evaluator, "+", text, call.argument(0), call.span), call.span)
            return self
        if call.name not in ("length", "size", "isEmpty", "toString"):
            self.escaped(evaluator, call.span)
        return evaluator.invoke(evaluator.read(self.cell), call)

    def show(self, evaluator: Evaluator, span: Span) -> Value:
        return evaluator.read(self.cell)

    def truth(self, evaluator: Evaluator, span: Span) -> Condition:
        return comparisons.truth(evaluator, evaluator.read(self.cell), span)

    def escaped(self, evaluator: Evaluator, span: Span) -> None:
        evaluator.write(self.cell, Unknown(span, "this use of a StringBuilder is not followed"))


class _Static(Object):
    def __init__(self, name: str) -> None:
        self.name = name

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        if self.name == "Boolean" and name in ("TRUE", "FALSE"):
            return name == "TRUE"
        return Unknown(span, f"`{self.name}.{name}` is not followed")

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        first, span = call.argument(0), call.span
        for argument in call.arguments:
            evaluator.use(argument)
        match self.name, call.name, len(call.arguments):
            case "Integer" | "Long", "parseInt" | "parseLong" | "valueOf", 1:
                return cast(evaluator, first, "int", span)
            case ("String", "valueOf", 1) | ("Integer" | "Boolean", "toString", 1):
                return as_string(evaluator, first, span)
            case "Boolean", "parseBoolean" | "valueOf", 1 if type_of(first) == "boolean" or first is None:
                return first or False
            case "Boolean", "parseBoolean" | "valueOf", 1:
                spelt = Call("equalsIgnoreCase", [string("true", span)], span)
                return evaluator.invoke(as_string(evaluator, first, span), spelt)
            case "String", "format", _:
                return formatted(evaluator, call)
            case "Math", "min" | "max", 2 if all(type(argument) is int for argument in call.arguments):
                return evaluator.invoke(evaluator.list_of(call.arguments, span), Call(call.name, [], span))
            case "Arrays", "asList", _ if not any(isinstance(each, Collection | Unknown) for each in call.arguments):
                return evaluator.list_of(call.arguments, span)
            case "Pattern", "compile", 1 if isinstance(first, Str):
                return Pattern(first)
            case "Pattern", "matches", 2:
                return boolean(matching.matches(evaluator, call.argument(1), first, True, span), span)
            case "System" | "Arrays", name, _ if name not in _QUERIES:
                return super().call(evaluator, call)
        evaluator.hazards += 1
        return Unknown(span, f"`{self.name}.{call.name}` is not followed")


def static(name: str) -> Value:
    simple = name.rpartition(".")[2]
    return _Static(simple) if simple in CLASSES else None


def formatted(evaluator: Evaluator, call: Call) -> Value:
    """As `String.format`, for `%s` and `%d`."""
    template, values, span = call.argument(0), call.arguments[1:], call.span
    unknown = Unknown(span, "this format is not followed")
    if not isinstance(template, Str) or template.known is None or any(isinstance(v, Collection) for v in values):
        return unknown
    pieces: list[Piece] = []
    for part in re.split(r"(?s)(%.?)", template.known):
        if values and (part == "%s" or (part == "%d" and type_of(values[0]) == "number")):
            pieces += pieces_of(evaluator, values.pop(0), span)
        elif part.startswith("%") and part != "%%":
            return unknown
        else:
            pieces += string("%" if part == "%%" else part, template.span).pieces
    return concatenated(evaluator, pieces, span)


def is_exception(name: str) -> bool:
    return name.endswith(("Exception", "Error", "Throwable"))


def construct(evaluator: Evaluator, call: Call) -> Value:
    name, span, first = call.name.rpartition(".")[2], call.span, call.argument(0)
    for argument in call.arguments:
        evaluator.use(argument)
    if is_exception(name):
        return Thrown(first if type_of(first) == "string" else string(name, span))
    name = _SAFE_FOR_THREADS.get(name, name)
    if name in _CONTAINERS or (name in ("HashMap", "HashSet") and len(call.arguments) <= 1):
        # A hashed collection is walked in an order of its own, which only reorders what is done for each entry.
        made = evaluator.collection((), _CONTAINERS.get(name) or _CONTAINERS["Linked" + name], span)
        if call.arguments and type(first) is not int:
            evaluator.invoke(made, Call("putAll" if made.kind == "map" else "addAll", [first], span))
        return made
    if name in ("StringBuilder", "StringBuffer"):
        start = first if type_of(first) not in ("null", "number") else string("", span)
        return _Builder(evaluator.cell(as_string(evaluator, start, span), "text"))
    if name in CLASSES or name.endswith("]"):
        return Unknown(span, f"objects of class {name} are not followed")
    if name in ("File", "URL"):
        return Unknown(span, f"what a {name} does is not followed", inert=False)
    return evaluator.escape(call, f"the class `{name}` is not in sight")
