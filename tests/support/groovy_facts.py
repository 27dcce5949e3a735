"""What Groovy 2.4's own parser reads in files, and the same facts from ours."""

import json
import subprocess
from collections import Counter
from pathlib import Path

from cilint.groovy import nodes
from cilint.groovy.parser import parse
from cilint.ir.source import Source
from tests.support.engines import java_environment, program, shared


def ask_groovy(paths):
    """One row for each file, from one JVM. Nothing in the files is run."""
    script = shared("tools/groovy-facts.groovy").read_text()
    # Some bad input crashes Groovy's parser, which is a rejection too and must not end the run.
    script = script.replace("(CompilationFailedException ", "(Throwable ").replace("error.message", "error.toString()")
    command = [program("groovy"), "-e", script]
    listing = "\n".join(map(str, paths))
    done = subprocess.run(command, input=listing, capture_output=True, text=True, env=java_environment(), check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def parse_text(text):
    return parse(Source(Path("Jenkinsfile"), text))


def disagreement(row):
    """How our reading of the row's file differs from Groovy's, or None."""
    module = parse_text(Path(row["path"]).read_bytes().decode(errors="replace"))
    if not row["ok"]:
        return None if module.errors else f"accepted, but Groovy says: {row['error']}"
    if module.errors:
        return f"rejected at {module.source.position(module.errors[0].start)}: {module.errors[0].message}"
    visited = list(_visited(module))
    ours = Counter(_call_fact(module, node) for node in visited if isinstance(node, nodes.Call) and _is_listed(node))
    theirs = Counter(map(tuple, row["calls"]))
    if ours != theirs:
        return f"calls only ours: {sorted(ours - theirs)}, only Groovy's: {sorted(theirs - ours)}"
    values = {_utf16(node.value) for node in visited if isinstance(node, nodes.String) and node.quote and node.value}
    wrong = values - {_utf16(value) for value in row["strings"]}
    return f"strings only ours: {sorted(wrong)}" if wrong else None


def _utf16(text):
    return text.encode("utf-16-be", "surrogatepass")


def _visited(module):
    """The nodes that the reference walks: no constructors, fields, annotations or default values of methods."""
    roots, classes = list(module.statements), [*module.all(nodes.Class)]
    roots += [method.body for method in module.methods]
    for owner in classes:
        methods = [member for member in owner.members if isinstance(member, nodes.Method)]
        roots += [method.body for method in methods if method.type or method.name != owner.name]
    pending = [root for root in roots if root]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, nodes.Binary) and node.operator == "?:":  # Groovy's tree holds the left side twice
            pending.append(node.left)
        if isinstance(node, nodes.Entry) and node.key is None:  # and a spread map
            pending.append(node.value)
        skipped = (node.parameters or ()) if isinstance(node, nodes.Closure) else ()
        inside = (child for child in nodes.children(node) if child not in skipped)
        pending += [child for child in inside if not isinstance(child, nodes.Class | nodes.Annotation)]


def _is_listed(call):
    """Groovy gives no line to the `call` that it supplies itself."""
    supplied = call.receiver is not None and not call.operator
    return call.name and not supplied and (call.receiver or call.name not in ("synchronized", "this", "super"))


def _call_fact(module, call):
    """Beside positional arguments, the named ones count as one map."""
    positional = len(call.arguments) + (call.closure is not None)
    count = positional + bool(call.named) if positional else len(call.named)
    return call.name, module.source.position(call.name_start)[0], count


def jenkins_files(folder):
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in paths if path.suffix == ".groovy" or "jenkinsfile" in path.name.lower()]
