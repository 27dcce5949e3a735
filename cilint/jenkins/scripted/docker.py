"""Containers: the `docker` global, its steps, and Kubernetes pods."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cilint.groovy.evaluation.texts import as_string, text_of
from cilint.groovy.evaluation.values import Call, Object, Str, UndecidedError, Unknown, Value
from cilint.ir import steps as ir
from cilint.ir.placement import Container, Dockerfile
from cilint.ir.source import Span
from cilint.ir.text import Choice, Text
from cilint.jenkins.pods import read_pod
from cilint.jenkins.scripted.arguments import Arguments, Handler, take_step
from cilint.jenkins.scripted.scopes import scoped
from cilint.jenkins.scripted.variables import jenkins, variable

if TYPE_CHECKING:
    from cilint.groovy.evaluation.evaluator import Evaluator
    from cilint.jenkins.scripted.runtime import Runtime

_WORD = r"""(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+"""
_WRAPPERS = {
    "withRegistry": ("withDockerRegistry", "url", "credentialsId"),
    "withServer": ("withDockerServer", "uri", "credentialsId"),
    "withTool": ("docker.withTool", "toolName"),
}


class Docker(Object):
    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name == "image" and len(call.arguments) == 1:
            return Image(as_string(evaluator, call.argument(0), call.span))
        if call.name == "build" or call.name in _WRAPPERS:
            renamed = call._replace(name=f"docker.{call.name}")
            return take_step(jenkins(evaluator), renamed, _build if call.name == "build" else _wrapper)
        return super().call(evaluator, call)


def _wrapper(runtime: Runtime, arguments: Arguments) -> Value:
    name, *keys = _WRAPPERS[arguments.call.name.removeprefix("docker.")]
    settings = dict(zip(keys, arguments.rest().values(), strict=False))
    return scoped(arguments, lambda body: ir.Wrapper(arguments.span, body, name, settings))


def _build(runtime: Runtime, arguments: Arguments) -> Value:
    tag, options = arguments.text("0"), arguments.optional_text("1")
    runtime.emit(ir.BuildImage(arguments.span, tag, _dockerfile(options) if options else Dockerfile()))
    return Image(Str(tag.pieces, tag.span))


def _dockerfile(options: Text) -> Dockerfile:
    """The options of `docker build` end with the context, and may name the file."""
    words = [match.span() for match in re.finditer(_WORD, options.shown)]
    if not words:
        return Dockerfile()

    def word(start: int, end: int) -> Text:
        is_quoted = end - start > 1 and options.shown[start] == options.shown[end - 1] and options.shown[start] in "'\""
        return options.slice(start + is_quoted, end - is_quoted)

    spelt = [options.shown[start:end] for start, end in words]
    context, file = word(*words[-1]), None
    for piece in context.pieces:
        if isinstance(piece, Choice):
            raise UndecidedError(piece.condition)
    if len(words) > 1 and spelt[-2].startswith("-") and spelt[-2] in ("-f", "--file", "--build-arg", "--target"):
        return (
            Dockerfile(context=word(*words[0]), arguments=options.slice(words[1][0], words[-1][1]))
            if len(words) > 2
            else Dockerfile(arguments=options)
        )
    kept = [(words[0][0], words[-2][1])] if len(words) > 1 else []
    for index, each in enumerate(spelt[:-2]):
        if each in ("-f", "--file"):
            file = word(*words[index + 1])
            kept = [(words[0][0], words[index][0]), (words[index + 2][0], words[-2][1])]
    pieces = [piece for start, end in kept if start < end for piece in options.slice(start, end).pieces]
    return Dockerfile(file, context, Text(pieces, options.span) if pieces else None)


class Image(Object):
    def __init__(self, name: Str) -> None:
        self.name = name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Image) and self.name.text.key == other.name.text.key

    def __hash__(self) -> int:
        return hash(self.name.text.key)

    def get(self, evaluator: Evaluator, name: str, span: Span) -> Value:
        return self.name if name == "id" else super().get(evaluator, name, span)

    def call(self, evaluator: Evaluator, call: Call) -> Value:
        if call.name in ("imageName", "getId"):
            return self.name
        if call.name not in ("inside", "withRun", "run", "push", "pull", "tag"):
            return super().call(evaluator, call)
        return take_step(jenkins(evaluator), call._replace(name=f"docker.{call.name}"), self._step)

    def _step(self, runtime: Runtime, arguments: Arguments) -> Value:
        name, span = arguments.call.name, arguments.span
        image = text_of(runtime, self.name, self.name.span)
        if name == "docker.inside":
            return _inside(arguments, Container(span, image, arguments=arguments.optional_text("0")))
        keys = ("args", "command") if name in ("docker.run", "docker.withRun") else ("tag",)
        settings = {"image": image} | dict(zip(keys, arguments.rest().values(), strict=False))
        if name == "docker.withRun":
            body, result = arguments.body(Unknown(span, "it is a container that runs beside the steps"))
            runtime.emit(ir.Wrapper(span, body, name, settings))
            return result
        runtime.emit(ir.Action(span, name, settings))
        return Unknown(span, f"it is what `{name}` returns", inert=name != "docker.run")


def _inside(arguments: Arguments, container: Container) -> Value:
    if container.arguments and container.arguments.literal == "":
        container.arguments = None
    return scoped(arguments, lambda body: ir.InContainer(arguments.span, body, container))


def _with_container(runtime: Runtime, arguments: Arguments) -> Value:
    image, options = arguments.text("image"), arguments.optional_text("args")
    return _inside(arguments, Container(arguments.span, image, arguments=options, settings=arguments.rest()))


def _pod_template(runtime: Runtime, arguments: Arguments) -> Value:
    pod = read_pod(arguments.rest(), arguments.span, runtime.project)
    pod.known = pod.known and not runtime.pods  # an inner template inherits from the outer
    runtime.pods.append(pod)
    try:
        with runtime.environment.layer({"POD_LABEL": variable("POD_LABEL", arguments.span)}):
            return arguments.run()
    finally:
        runtime.pods.pop()


STEPS: dict[str, Handler] = {"withDockerContainer": _with_container, "podTemplate": _pod_template}
