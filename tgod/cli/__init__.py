"""The command line. It holds no scoring rule."""

from tgod.cli.commands import app, main

__all__ = ["app", "main"]
