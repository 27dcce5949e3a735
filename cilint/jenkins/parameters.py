"""Build parameters, whether a `parameters` section or the `properties` step declares them."""

from cilint.ir.pipeline import Parameter, Pipeline
from cilint.ir.placement import Value
from cilint.ir.source import Span
from cilint.ir.text import Text

_TYPES = {
    "booleanParam": "boolean",
    "BooleanParameterDefinition": "boolean",
    "ChoiceParameterDefinition": "choice",
    "StringParameterDefinition": "string",
    "stringParam": "string",
    "TextParameterDefinition": "text",
    "PasswordParameterDefinition": "password",
    "FileParameterDefinition": "file",
}
_ONLY_LAYOUT = ("separator", "ParameterSeparatorDefinition")


def literal_of(value: Value) -> str | None:
    """A known scalar as Groovy would print it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.literal if isinstance(value, Text) else str(value) if isinstance(value, int | float) else None


def text_of(value: Value, span: Span) -> Text | None:
    if value is None or isinstance(value, Text):
        return value
    literal = literal_of(value)
    return Text.unknown(span) if literal is None else Text.of(literal, span)


def declare_parameter(pipeline: Pipeline, described: dict[str, Value], span: Span) -> None:
    """Adds a parameter given as `string(name: ...)` or `[$class: ...]`."""
    kind = (literal_of(described.get("$symbol") or described.get("$class")) or "").rpartition(".")[2]
    name = described.get("name") or described.get("0")
    if kind in _ONLY_LAYOUT:
        return
    if not isinstance(name, Text) or name.literal is None:
        pipeline.parameters_known = False
        return
    parameter = Parameter(name.shown.strip(), name.span, _TYPES.get(kind, kind))
    description = described.get("description")
    parameter.description = description.shown if isinstance(description, Text) else ""
    parameter.default = text_of(described.get("defaultValue"), span)
    if parameter.type == "boolean":
        parameter.choices = ("true", "false")
        default = parameter.default or Text.of("false", span)
        known = default.literal is not None
        parameter.default = (
            Text.of(literal_of(default.shown.lower() == "true") or "", default.span) if known else default
        )
    elif parameter.type == "choice":
        _set_choices(parameter, described.get("choices"), span)
    elif parameter.type in ("string", "text", "password"):
        parameter.default = parameter.default or Text.of("", span)
    earlier = pipeline.parameters.setdefault(parameter.name, parameter)
    if earlier.choices is not None:  # two branches of the script may each declare it
        earlier.choices = tuple(dict.fromkeys(earlier.choices + parameter.choices)) if parameter.choices else None


def _set_choices(parameter: Parameter, choices: Value, span: Span) -> None:
    if isinstance(choices, Text) and choices.literal is not None:
        choices = [Text.of(line, choices.span) for line in choices.shown.rstrip("\n").split("\n")]
    if not isinstance(choices, list) or not choices:
        parameter.default = Text.unknown(span)
        return
    parameter.default = text_of(choices[0], span)
    known = [literal for choice in choices if (literal := literal_of(choice)) is not None]
    parameter.choices = tuple(dict.fromkeys(known)) if len(known) == len(choices) else None
