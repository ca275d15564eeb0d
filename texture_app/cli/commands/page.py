"""The command that starts the app."""

from argparse import Namespace


def ui(arguments: Namespace) -> None:
    from texture_app.ui import launch

    launch(arguments.folder, arguments.port, not arguments.no_browser)
