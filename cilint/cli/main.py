"""The `cilint` command. Each subcommand is imported only when it is used."""

import io
import os
import sys
from contextlib import suppress
from importlib import import_module

import click

from cilint import __version__
from cilint.engine import garbage
from cilint.errors import CilintError, describe_crash

COMMANDS = ("check", "migrate", "plan", "diff", "explain", "rules", "lsp")
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"cilint.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        if os.environ.get("NO_COLOR"):
            ctx.color = False
        elif os.environ.get("FORCE_COLOR"):
            ctx.color = True
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            ctx.exit(PIPE_CLOSED)
        except (CilintError, OSError) as error:
            complain(str(error))
        except Exception as error:
            complain(describe_crash(error))
        raise click.exceptions.Exit(2)


def complain(message: str) -> None:
    from cilint.output.terminal import one_line

    click.echo(f"cilint: {one_line(message)}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="cilint")
def cilint() -> None:
    """Lint Jenkinsfiles and GitLab CI offline, and migrate between them.

    \b
    Examples:
      cilint check
      cilint plan Jenkinsfile --set weekly=true
      cilint diff --base main
      cilint migrate Jenkinsfile --to gitlab -o .gitlab-ci.yml
    """


def main() -> None:
    garbage.defer()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        cilint(prog_name="cilint")
    except SystemExit as end:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):  # every result was flushed as it was printed
                stream.flush()
        os._exit(end.code if isinstance(end.code, int) else 0)  # freeing each object would take a tenth of a short run
