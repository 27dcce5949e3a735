"""Options that several commands share."""

import click

from cilint.ir.pipeline import Platform

PLATFORMS = click.Choice([platform.value for platform in Platform])

platform_option = click.option(
    "--platform",
    type=PLATFORMS,
    callback=lambda _context, _option, value: value and Platform(value),
    help="The platform to read the files as, instead of telling by name and content.",
)
