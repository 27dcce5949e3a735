"""`cilint lsp`."""

import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # which some clients add
def command() -> None:
    """Run the language server on standard input and output.

    An editor starts it. Errors are logged to standard error.
    """
    import gc
    import logging

    from cilint.lsp.server import server

    logging.basicConfig(level=logging.ERROR, format="%(asctime)s %(name)s: %(message)s")
    gc.freeze()  # the protocol's many classes need never be scanned
    server.start_io()
