"""Steps without a block."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cilint.groovy.evaluation.library import formatted
from cilint.groovy.evaluation.lists import certain
from cilint.groovy.evaluation.texts import data_of, text_of
from cilint.groovy.evaluation.values import Str, Symbolic, Truth, UndecidedError, Unknown, Value
from cilint.ir import globs
from cilint.ir import steps as ir
from cilint.ir.conditions import Equals, Exists, Opaque
from cilint.ir.text import Text
from cilint.jenkins.scripted.arguments import Arguments, Handler, fields_of, kind_of, optional_text
from cilint.jenkins.scripted.build import DownstreamRun, Revision, Scm
from cilint.jenkins.scripted.documents import DOCUMENT_STEPS, Document
from cilint.jenkins.scripted.variables import variable

if TYPE_CHECKING:
    from cilint.jenkins.scripted.runtime import Runtime

_GIVE_TEXT = ("readFile", "readTrusted", "tool", "sha1", "sha256")
_SAME_AS = {
    "ArtifactArchiver": "archiveArtifacts",
    "JUnitResultArchiver": "junit",
    "WsCleanup": "cleanWs",
    "Mailer": "mail",
}


def action(runtime: Runtime, arguments: Arguments) -> Value:
    """A step with no model of its own."""
    name, span, info = arguments.call.name, arguments.span, arguments.info
    step = ir.Action(span, name, arguments.rest())
    runtime.emit(step)
    unknown = Unknown(span, f"it is what `{name}` returns")
    if not (info and info.gives_value):
        return unknown
    step.capture, reference = runtime.capture(name)
    step.capture.read = name not in _GIVE_TEXT
    if name in DOCUMENT_STEPS:
        return Document(name, reference)
    return Symbolic(reference, span) if name in _GIVE_TEXT else unknown


def _echo(runtime: Runtime, arguments: Arguments) -> Value:
    call = arguments.call
    value = arguments.named.get("message", call.argument(0)) if call.name == "echo" else call.argument(0)
    value = formatted(runtime, call) if call.name == "printf" else value
    place = arguments.place("message" if call.name == "echo" else "0")
    runtime.emit(
        ir.Echo(call.span, text_of(runtime, value, place) if call.arguments else Text((), place)), may_throw=False
    )
    return None


def _error(runtime: Runtime, arguments: Arguments) -> Value:
    runtime.fail(arguments.optional_text("message") or Text((), arguments.span), arguments.span)
    return None


def _unstable(runtime: Runtime, arguments: Arguments) -> Value:
    if message := arguments.optional_text("message"):
        runtime.emit(ir.Echo(arguments.span, message), may_throw=False)
    runtime.emit(ir.SetResult(arguments.span, ir.Result.UNSTABLE), may_throw=False)
    return None


def _patterns(text: Text | None) -> tuple[Text, ...]:
    """Ant's patterns are separated by commas or white space."""
    if text is None:
        return ()
    return tuple(text.slice(*match.span()) for match in re.finditer(r"[^,\s]+", text.shown))


def _stash(runtime: Runtime, arguments: Arguments) -> Value:
    name, span = arguments.text("name"), arguments.span
    paths = _patterns(arguments.optional_text("includes")) or (Text.of("**", span),)
    runtime.emit(
        ir.Stash(span, name, paths, _patterns(arguments.optional_text("excludes")), arguments.flag("allowEmpty"))
    )
    return None


def _unstash(runtime: Runtime, arguments: Arguments) -> Value:
    runtime.emit(ir.Unstash(arguments.span, arguments.text("name")))
    return None


def _archive(runtime: Runtime, arguments: Arguments) -> Value:
    is_old = arguments.call.name == "archive"
    paths = _patterns(arguments.text("includes" if is_old else "artifacts"))
    step = ir.Archive(arguments.span, paths, _patterns(arguments.optional_text("excludes")))
    step.may_be_empty = arguments.flag("allowEmptyArchive", is_old)
    step.only_if_successful = arguments.flag("onlyIfSuccessful")
    step.settings = arguments.rest()
    runtime.emit(step)
    return None


def _junit(runtime: Runtime, arguments: Arguments) -> Value:
    paths, may_be_empty = _patterns(arguments.text("testResults")), arguments.flag("allowEmptyResults")
    runtime.emit(
        ir.Report(arguments.span, "junit", paths, may_be_empty, not arguments.flag("skipMarkingBuildUnstable"))
    )
    return Unknown(arguments.span, "it is the summary of the tests")


def _step(runtime: Runtime, arguments: Arguments) -> Value:
    """`step([$class: ...])`, where the class also has a step of its own."""
    fields = fields_of(runtime, arguments.named.get("delegate"))
    if name := _SAME_AS.get(kind_of(fields)):
        named = runtime.map_of({key: value for key, value in fields.items() if key != "$class"}, arguments.span)
        return runtime.step(arguments.call._replace(name=name, arguments=[named], node=None))
    return action(runtime, arguments)


def _checkout(runtime: Runtime, arguments: Arguments) -> Value:
    is_own = isinstance(arguments.named.get("scm"), Scm)
    result = action(runtime, arguments)
    return Revision() if is_own else result


def _build(runtime: Runtime, arguments: Arguments) -> Value:
    span = arguments.span
    step = ir.Downstream(
        span, arguments.text("job"), {}, arguments.flag("wait", True), arguments.flag("propagate", True)
    )
    given = arguments.take("parameters")
    try:
        for entry in () if given is None else certain(runtime, given):
            fields = fields_of(runtime, entry.value)
            name, value = fields.get("name"), optional_text(runtime, fields.get("value"), span)
            if not isinstance(name, Str) or name.known is None or value is None:
                raise UndecidedError
            step.parameters[name.known] = value
    except UndecidedError as error:
        if error.condition:
            raise
        step.parameters["_unknown_"] = Text.unknown(arguments.place("parameters"))
        step.settings["parameters"] = data_of(runtime, given, arguments.place("parameters"))
    step.settings |= arguments.rest()
    runtime.emit(step)
    if not step.waits:
        return None
    capture, _ = runtime.capture("downstream", status=True)
    if step.propagates:
        return Unknown(span, "it is another build")
    step.capture = capture
    return DownstreamRun(capture)


def _input(runtime: Runtime, arguments: Arguments) -> Value:
    span, asked = arguments.span, arguments.named.get("parameters")
    entries = runtime.entries(asked) if hasattr(asked, "cell") else []  # type: ignore[arg-type]
    step = ir.Approval(span, arguments.optional_text("message"), arguments.rest())
    runtime.emit(step)
    if asked is None and "submitterParameter" not in step.settings:
        return None
    step.capture, reference = runtime.capture("answer")
    kinds = [kind_of(fields_of(runtime, entry.value)).lower() for entry in entries]
    if len(kinds) + ("submitterParameter" in step.settings) != 1:
        step.capture.read = True
        return Unknown(span, "it is what a person answered")
    if kinds and kinds[0].startswith("boolean"):
        return Truth(Equals(reference, "true", span), span, reference)
    return Symbolic(reference, span)


def _file_exists(runtime: Runtime, arguments: Arguments) -> Value:
    path, span = arguments.text("file"), arguments.span
    runtime.any_fleeting = True
    name = path.shown.removeprefix("${WORKSPACE}/") if not runtime.folders else path.shown
    if path.literal is not None or (name != path.shown and len(list(path.holes())) == 1 and "${" not in name):
        return Truth(Exists(globs.escape(name), in_workspace=True, span=span), span)
    capture, reference = runtime.capture("exists")
    runtime.emit(ir.Action(span, "fileExists", {"file": path}, capture), may_throw=False)
    return Truth(Equals(reference, "true", span), span, reference)


def _is_unix(runtime: Runtime, arguments: Arguments) -> Value:
    return Truth(Opaque("isUnix()", arguments.span, runtime.machine), arguments.span)


def _pwd(runtime: Runtime, arguments: Arguments) -> Value:
    """A hole for PWD would be wrong once the value is used in another folder."""
    span = arguments.span
    if arguments.flag("tmp"):
        return variable("WORKSPACE_TMP", span)
    if not runtime.folders:
        return variable("WORKSPACE", span)
    return Symbolic(runtime.keep(Text.hole(variable("PWD", span).reference, span), runtime.naming or "folder"), span)


STEPS: dict[str, Handler] = {
    **dict.fromkeys(("echo", "println", "print", "printf"), _echo),
    **dict.fromkeys(("archiveArtifacts", "archive"), _archive),
    "sprintf": lambda runtime, arguments: formatted(runtime, arguments.call),
    "error": _error,
    "unstable": _unstable,
    "stash": _stash,
    "unstash": _unstash,
    "junit": _junit,
    "step": _step,
    "checkout": _checkout,
    "build": _build,
    "input": _input,
    "fileExists": _file_exists,
    "isUnix": _is_unix,
    "pwd": _pwd,
    "load": lambda runtime, arguments: runtime.libraries.load(arguments),
    "evaluate": lambda runtime, arguments: runtime.libraries.evaluate(arguments),
    "readTrusted": lambda runtime, arguments: runtime.libraries.trusted(arguments) or action(runtime, arguments),
    "library": lambda runtime, arguments: runtime.libraries.library(arguments),
    "libraryResource": lambda runtime, arguments: runtime.libraries.resource(arguments),
}
