"""Times the language server from an edit to its diagnostics, over the wire."""

import asyncio
import time
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from timing import CILINT

EDITS = 100


def edit_times(path: Path, root: Path) -> list[float]:
    return asyncio.run(_edit(path, root))


async def _edit(path: Path, root: Path) -> list[float]:
    client, uri, text = LanguageClient("benchmark", "1"), path.as_uri(), path.read_text()
    versions: asyncio.Queue[int] = asyncio.Queue()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def published(params: types.PublishDiagnosticsParams) -> None:
        if params.uri == uri:
            versions.put_nowait(params.version)

    await client.start_io(CILINT, "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities(), root_uri=root.as_uri()))
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "text", 0, text)))
    await versions.get()
    times = []
    for version in range(1, EDITS + 1):
        change = types.TextDocumentContentChangeWholeDocument(text.replace("build", f"build{version}", 1))
        document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
        await asyncio.sleep(0.1)  # between keystrokes
        started = time.perf_counter()
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        while await versions.get() != version:
            pass
        times.append(time.perf_counter() - started)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return times
