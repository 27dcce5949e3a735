"""Steps without a body that the IR has no model of: files, tools and plugins."""

import re
from collections.abc import Callable, Iterator

from cilint.ir import steps as ir
from cilint.ir.placement import Value
from cilint.ir.references import Kind
from cilint.ir.source import Span
from cilint.ir.text import Literal, Text
from cilint.jenkins.parameters import literal_of, text_of
from cilint.migrations.ledger import Subject
from cilint.migrations.tables import table
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.names import upper_snake
from cilint.migrations.to_gitlab.script import code
from cilint.migrations.to_gitlab.script.checkouts import write_checkout
from cilint.migrations.to_gitlab.script.code import Code, Verbatim
from cilint.migrations.to_gitlab.script.files import gitlab_paths
from cilint.migrations.to_gitlab.script.job import Scope
from cilint.migrations.to_gitlab.script.values import Values, joined
from cilint.migrations.to_gitlab.survey import plugin_arguments, plugin_name, publishes, wipes

_SECONDS = {"MILLISECONDS": 0.001, "SECONDS": 1, "MINUTES": 60, "HOURS": 3600, "DAYS": 86400}


def write_action(step: ir.Action, values: Values, scope: Scope) -> Code:
    """A step that returns something prints it."""
    name = plugin_name(step)
    if step.capture and step.capture.read and name not in _PRINT_THEIR_VALUE:
        raise UntranslatableError(f"the shell has no form of what `{name}` returns")
    if publishes(step):
        return _publish(step, values, scope)
    if wipes(step):
        items = [code.command(values.job.call("empty_directory", "." if name == "deleteDir" else '"$CI_PROJECT_DIR"'))]
    elif name in _WRITERS:
        items = _WRITERS[name](step, values)
    else:
        raise UntranslatableError(f"GitLab has nothing like the step `{name}`")
    values.job.account.exact(Subject.COMMAND, step.span)
    return items


def _word(step: ir.Action, name: str, values: Values, default: str | None = None) -> str:
    text = text_of(step.arguments.get(name), step.span)
    if text is None and default is None:
        raise UntranslatableError(f"`{step.name}` has no `{name}`")
    return values.word(text) if text else code.quote(default or "")


def _only_with(step: ir.Action, *names: str) -> None:
    if others := [
        name for name, value in step.arguments.items() if name not in names and literal_of(value) not in ("", "false")
    ]:
        raise UntranslatableError(f"cilint has no form of `{step.name}` with `{others[0]}`")


def _sleep(step: ir.Action, values: Values) -> Code:
    factor = _SECONDS.get(literal_of(step.arguments.get("unit")) or "SECONDS")
    time = _word(step, "time", values)
    if factor and time.isdigit():
        return [code.command(f"sleep {int(time) * factor:.10g}")._replace(can_fail=False)]
    if factor != 1:
        raise UntranslatableError("the time to sleep is computed")
    return [code.command(f"sleep {time}")]


def _write_file(step: ir.Action, values: Values) -> Code:
    if (literal_of(step.arguments.get("encoding")) or "UTF-8").upper() != "UTF-8":
        raise UntranslatableError("the file is written in another encoding than UTF-8")
    path, text = _word(step, "file", values), text_of(step.arguments.get("text"), step.span)
    items = [code.command(f'mkdir -p "$(dirname {path})"')] if re.search(r"[/$]", path) else []
    if text and text.shown.endswith("\n") and text.shown.count("\n") > 1:
        expands = text.literal is None
        body = joined(values.parts(text, "\\$`")) if expands else text.shown
        return [*items, code.with_document(f"cat >{path}", [Verbatim(line) for line in body[:-1].split("\n")], expands)]
    return [*items, code.command(f"printf %s {_word(step, 'text', values)} >{path}")]


def _read_file(step: ir.Action, values: Values) -> Code:
    if literal_of(step.arguments.get("encoding")) == "Base64":
        raise UntranslatableError("the file is read as Base64")
    return [code.command(f"cat {_word(step, 'file', values)}")]


def _read_document(step: ir.Action, values: Values) -> Code:
    """The text, from which `Values` takes each field where it is used."""
    _only_with(step, "file")
    if step.name == "readProperties":
        note = "Properties are read as plain `name=value` lines, without escapes or continued lines."
        values.job.account.approximate(Subject.VARIABLE, step.span, note)
        return [code.command(f"cat {_word(step, 'file', values)}")]
    values.job.account.setup(Subject.SETTING, step.span, "Install `xmllint` on the runner, to read `pom.xml`.")
    return [code.command(f"xmllint {_word(step, 'file', values, 'pom.xml')}")]


def _unpack(step: ir.Action, values: Values) -> Code:
    _only_with(step, "zipFile", "file", "dir", "quiet")
    folder = _word(step, "dir", values, ".")
    if step.name == "unzip":
        return [code.command(f"unzip -oq {_word(step, 'zipFile', values)} -d {folder}")]
    return [code.command(f"mkdir -p {folder}"), code.command(f"tar -xf {_word(step, 'file', values)} -C {folder}")]


def _touch(step: ir.Action, values: Values) -> Code:
    _only_with(step, "file")
    return [code.command(f"touch {_word(step, 'file', values)}")]


def _image_command(step: ir.Action, values: Values) -> Code:
    image, tag = (text_of(step.arguments.get(name), step.span) for name in ("image", "tag"))
    assert image
    target = in_registry(image, step.arguments.get("registryUrl"))
    if step.name == "docker.pull":
        return [code.command(f"docker pull {values.word(target)}")]
    if tag:
        old = re.search(r":[^:/]*$|$", target.shown)
        if any(hole.reference.kind is not Kind.FACT for hole in target.slice(0, old.start() if old else 0).holes()):
            note = "An image whose name is computed is taken to have its tag, if any, written out."
            values.job.account.approximate(Subject.VARIABLE, step.span, note)
        target = Text(
            (*target.slice(0, old.start() if old else 0).pieces, Literal(":", step.span), *tag.pieces), step.span
        )
    tagging = [code.command(f"docker tag {values.word(image)} {values.word(target)}")] if target is not image else []
    return [*tagging, *[code.command(f"docker push {values.word(target)}")] * (step.name == "docker.push")]


def in_registry(image: Text, url: Value) -> Text:
    """The image under the name by which Jenkins would push or pull it."""
    if url is None or literal_of(url) == "":
        return image
    registry = text_of(url, image.span) or image
    host = re.match(r"(?:\w+://)?([^/]*)", registry.shown)
    if not host or host[1].endswith("docker.io") or image.shown.startswith(host[1]):
        return image
    if registry.shown.startswith("$"):
        raise UntranslatableError("the registry's address is computed")
    return Text((*registry.slice(*host.span(1)).pieces, Literal("/", image.span), *image.pieces), image.span)


def _file_exists(step: ir.Action, values: Values) -> Code:
    return [code.safe(f"if [ -e {_word(step, 'file', values)} ]; then printf true; else printf false; fi")]


def tool_home(name: Value, values: Values, span: Span) -> str:
    """An expansion for where a tool of Jenkins' configuration is installed."""
    known = literal_of(name)
    if known is None:
        raise UntranslatableError("the name of the tool is computed")
    variable = upper_snake(f"tool {known}")
    values.job.account.setup(
        Subject.VARIABLE,
        span,
        f"Install the tool `{known}` on the runner, and set the variable `{variable}` to its folder.",
    )
    values.job.read.add(variable)
    return f"${{{variable}:?}}"


def _entries(value: Value) -> Iterator[tuple[str, Value]]:
    for key, item in (
        value.items() if isinstance(value, dict) else (("", item) for item in value) if isinstance(value, list) else ()
    ):
        yield key, item
        yield from _entries(item)


def _publish(step: ir.Action, values: Values, scope: Scope) -> Code:
    arguments = plugin_arguments(step)
    items = [published_paths(step, values, scope)]
    if (
        isinstance(folder := arguments.get("reportDir"), Text)
        and folder.shown
        and arguments.get("allowMissing") is not True
    ):
        items.append(code.command(f"test -d {values.word(folder)}"))
    return items


def published_paths(step: ir.Action, values: Values, scope: Scope) -> code.Item:
    """A report that Jenkins draws becomes files to download."""
    name, arguments, job = plugin_name(step), plugin_arguments(step), values.job
    entries = list(_entries(arguments))
    for key, value in entries:
        if (
            re.search(table("steps")["gates"], key)
            and value
            and literal_of(value) not in ("", "false")
            and key != "thresholdMode"
        ):
            raise UntranslatableError(f"`{name}` can fail the build through `{key}`, and GitLab has no such gate")
    if name in ("nunit", "mstest", "testNG", "robot", "cucumber", "allure"):
        raise UntranslatableError(
            f"`{name}` marks the build unstable when tests fail, and GitLab does not read its format"
        )
    named = [value for key, value in entries if key in table("steps")["report-files"] and isinstance(value, Text)]
    patterns = [text.slice(*part.span()) for text in named for part in re.finditer(r"[^,\s][^,]*", text.shown)]
    if isinstance(folder := arguments.get("reportDir"), Text) and folder.shown.strip("./"):
        patterns.append(Text((*folder.pieces, Literal("/" * (not folder.shown.endswith("/")), step.span)), step.span))
    paths = [path for pattern in patterns for path in gitlab_paths((pattern,), values, scope) or ()]
    job.outputs.paths |= dict.fromkeys(paths)
    kept = "; its files are kept as artifacts" if paths else ""
    job.account.approximate(Subject.ARTIFACT, step.span, f"GitLab does not show the report of `{name}`{kept}.")
    return code.comment(f"Jenkins published a report here with {name}{kept}.")


_WRITERS: dict[str, Callable[[ir.Action, Values], Code]] = {
    "checkout": write_checkout,
    "git": write_checkout,
    "sleep": _sleep,
    "writeFile": _write_file,
    "readFile": _read_file,
    "readMavenPom": _read_document,
    "readProperties": _read_document,
    "unzip": _unpack,
    "untar": _unpack,
    "touch": _touch,
    "docker.push": _image_command,
    "docker.pull": _image_command,
    "docker.tag": _image_command,
    "fileExists": _file_exists,
}
_PRINT_THEIR_VALUE = ("readFile", "fileExists", "readMavenPom", "readProperties")
