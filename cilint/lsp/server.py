"""The language server: connects the protocol's messages to a session."""

import asyncio
import gc
import logging
from itertools import groupby
from pathlib import Path

from click import unstyle
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import PositionCodec

from cilint import __version__
from cilint.engine.migrating import migrate_to_new_file
from cilint.engine.outcome import Outcome
from cilint.errors import CilintError
from cilint.ir.pipeline import Pipeline
from cilint.ir.source import Source, Span
from cilint.lsp import actions, completion, navigation
from cilint.lsp.diagnostics import diagnostic
from cilint.lsp.hover import hover
from cilint.lsp.positions import Positions, path_of
from cilint.lsp.protocol import AnsweringProtocol
from cilint.lsp.session import Session
from cilint.output.ledger import render_checklist, totals

PAUSE = 0.002  # seconds without a message before checking, so that a burst of edits is checked once
IDLE = 3.0  # seconds without an edit before older garbage is collected, which takes longer
WATCHED = "**/{cilint.toml,pyproject.toml,*.yml,*.yaml,*.groovy,*.sh,*.py,*.json,*Jenkinsfile*}"


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("cilint", __version__, types.TextDocumentSyncKind.Full, protocol_cls=AnsweringProtocol)
        self.session = Session(None)
        self.positions = Positions(PositionCodec())
        self._timer: asyncio.TimerHandle | None = None
        self._published: dict[Path, tuple[int | None, list[types.Diagnostic]]] = {}
        self._outcome = Outcome()

    def check_soon(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(PAUSE, self._publish)

    def _publish(self) -> None:
        # The one before is freed last, when no one is waiting any more.
        before, outcome = self._outcome, self.session.outcome
        self._outcome = outcome
        found: dict[Path, list[types.Diagnostic]] = {
            path: [] for path in (*self._published, *self.session.buffers & outcome.projects.keys())
        }
        for path, findings in groupby(outcome.findings, lambda finding: finding.path):
            found[path] = [diagnostic(finding, self.positions) for finding in findings]
        for path, diagnostics in found.items():
            uri = self.positions.uri(path)
            version = self.workspace.get_text_document(uri).version if path in self.session.buffers else None
            if self._published.get(path) != (version, diagnostics):
                self._published[path] = version, diagnostics
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))
        for failure in set(outcome.failures) - set(before.failures):
            logging.error(failure)
            self.say(types.MessageType.Error, failure)
        del before
        gc.collect(0)
        self._timer = asyncio.get_running_loop().call_later(IDLE, gc.collect)

    def say(self, kind: types.MessageType, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(kind, f"cilint: {message}"))

    def edited(self, uri: str) -> None:
        if path := path_of(uri):
            self.positions.open_uris[path] = uri
            self.session.edit(path, self.workspace.get_text_document(uri).source)
            self.check_soon()

    def span(self, uri: str, start: types.Position, end: types.Position | None = None) -> Span | None:
        """None unless the document is open."""
        path = path_of(uri)
        if path not in self.session.buffers:
            return None
        source = Source(path, self.session.buffers[path])
        return source.span(self.positions.offset(source, start), self.positions.offset(source, end or start))

    def pipelines(self, path: Path | None) -> list[Pipeline]:
        return [pipeline for pipeline, _ in self.session.pipelines(path)] if path else []


server = Server()


@server.feature(types.INITIALIZE)
def initialize(_params: types.InitializeParams) -> None:
    folders = [server.workspace.root_uri, *server.workspace.folders]
    server.session = Session(next((path_of(uri) for uri in folders if uri), None))
    server.positions = Positions(server.workspace.position_codec)


@server.feature(types.INITIALIZED)
def initialized(_params: types.InitializedParams) -> None:
    able = server.client_capabilities.workspace
    if able and able.did_change_watched_files and able.did_change_watched_files.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(WATCHED)])
        watching = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watching]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: types.DidOpenTextDocumentParams) -> None:
    server.session.disk_changed()
    server.edited(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: types.DidChangeTextDocumentParams) -> None:
    server.edited(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    if path := path_of(params.text_document.uri):
        server.session.close(path)
        server.positions.open_uris.pop(path, None)
        server.check_soon()


def disk_changed(
    _params: types.DidSaveTextDocumentParams | types.DidChangeWatchedFilesParams | types.DidChangeConfigurationParams,
) -> None:
    server.session.disk_changed()
    server.check_soon()


for method in (
    types.TEXT_DOCUMENT_DID_SAVE,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION,
):
    server.feature(method)(disk_changed)


@server.feature(
    types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL, actions.MIGRATE])
)
def code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
    selected = server.span(params.text_document.uri, params.range.start, params.range.end)
    only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
    return list(actions.code_actions(server.session, server.positions, selected, only)) if selected else []


@server.command(actions.MIGRATE_COMMAND)
def migrate(uri: str) -> str | None:
    """Returns the new file's URI."""
    try:
        source = path_of(uri)
        if not source:
            raise CilintError("save the file before you migrate it")
        path, ledger = migrate_to_new_file(source, server.session.workspace())
    except CilintError as error:
        server.say(types.MessageType.Error, str(error))
        return None
    checklist = unstyle(render_checklist(ledger))
    kind = types.MessageType.Warning if ledger.has_manual_work else types.MessageType.Info
    server.say(kind, f"wrote {path.name}: {totals(ledger)}.\n{checklist}".strip())
    able = server.client_capabilities.window
    if able and able.show_document and able.show_document.support:
        server.window_show_document(types.ShowDocumentParams(path.as_uri(), take_focus=True))
    return path.as_uri()


@server.feature(types.TEXT_DOCUMENT_HOVER)
def on_hover(params: types.HoverParams) -> types.Hover | None:
    cursor = server.span(params.text_document.uri, params.position)
    texts = (hover(*reader, cursor) for reader in server.session.pipelines(cursor.source.path)) if cursor else ()
    text = next(filter(None, texts), None)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> list[types.Location]:
    cursor = server.span(params.text_document.uri, params.position)
    symbols = navigation.symbols_at(server.pipelines(cursor.source.path), cursor) if cursor else []
    return navigation.locations((symbol.span for symbol in symbols), server.positions)


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams) -> list[types.Location]:
    cursor = server.span(params.text_document.uri, params.position)
    symbols = navigation.symbols_at(server.pipelines(cursor.source.path), cursor) if cursor else []
    definitions = [symbol.span for symbol in symbols if params.context.include_declaration]
    return navigation.locations([*definitions, *(use for symbol in symbols for use in symbol.uses)], server.positions)


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def document_symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    path = path_of(params.text_document.uri)
    pipelines = server.pipelines(path)
    return navigation.outline(pipelines[0], path, server.positions) if path and pipelines else []


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[*".$'\"["]))
def complete(params: types.CompletionParams) -> list[types.CompletionItem]:
    cursor = server.span(params.text_document.uri, params.position)
    readers = server.session.pipelines(cursor.source.path) if cursor else []
    if not (cursor and readers):
        return []
    pipeline, project = readers[0]
    word = completion.typed_word(cursor, pipeline.platform)
    replaced = server.positions.range(word)
    pipeline = server.session.last_whole(pipeline)
    return [
        types.CompletionItem(text, kind=kind, text_edit=types.TextEdit(replaced, text))
        for text, kind in completion.candidates(pipeline, project.config, word)
    ]
