import asyncio
import sys

import pytest
import pytest_lsp
from lsprotocol import types

from tests.support.engines import ROOT


class Editor:
    """Speaks to a real server over the wire, as an editor with one folder open."""

    def __init__(self, client, root):
        self.client, self.root, self.texts, self.versions = client, root, {}, {}

    async def start(self, encoding="utf-16"):
        capabilities = pytest_lsp.client_capabilities("visual-studio-code")
        capabilities.general.position_encodings = [encoding]
        capabilities.workspace.did_change_watched_files.dynamic_registration = False
        return await self.client.initialize_session(types.InitializeParams(capabilities, root_uri=self.root.as_uri()))

    def uri(self, name):
        return (self.root / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    async def settle(self):
        """Diagnostics follow a short pause, and a request is answered after all that came before it."""
        for _ in range(2):
            await self.client.text_document_document_symbol_async(types.DocumentSymbolParams(self.document("none")))
            await asyncio.sleep(0.02)
        await self.client.text_document_document_symbol_async(types.DocumentSymbolParams(self.document("none")))

    async def open(self, name, text=None):
        self.texts[name] = (self.root / name).read_bytes().decode() if text is None else text
        self.versions[name] = 1
        item = types.TextDocumentItem(self.uri(name), "plaintext", 1, self.texts[name])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await self.settle()

    def send(self, name, text):
        self.texts[name] = text
        self.versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(version=self.versions[name], uri=self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def type(self, name, text):
        self.send(name, text)
        await self.settle()

    def diagnostics(self, name):
        return list(self.client.diagnostics.get(self.uri(name), ()))

    def rules(self, name):
        return [diagnostic.code for diagnostic in self.diagnostics(name)]

    def at(self, name, marked):
        """The position of the `¦` in a piece of the document."""
        before = self.texts[name][: self.texts[name].index(marked.replace("¦", "")) + marked.index("¦")]
        return types.Position(before.count("\n"), len(before.rpartition("\n")[2]))

    async def actions(self, name, marked, only=None):
        position = self.at(name, marked)
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(self.document(name), types.Range(position, position), context)
        return {action.title: action for action in await self.client.text_document_code_action_async(params)}

    async def apply(self, name, action):
        data = self.texts[name].encode("utf-16-le")
        starts = [0]
        for line in self.texts[name].splitlines(keepends=True):
            starts.append(starts[-1] + len(line.encode("utf-16-le")))
        for edit in sorted(action.edit.changes[self.uri(name)], key=lambda edit: edit.range.start, reverse=True):
            start, end = (starts[at.line] + 2 * at.character for at in (edit.range.start, edit.range.end))
            data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
        await self.type(name, data.decode("utf-16-le"))


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig([sys.executable, "-m", "cilint", "lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def editor(client, make_project):
    """Starts a session on a project with these files, or on a copy of one in the corpus."""

    async def start(files, encoding="utf-16"):
        if isinstance(files, str):
            folder = ROOT / "corpus" / files
            files = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        session = Editor(client, make_project(files).root)
        await session.start(encoding)
        return session

    return start
