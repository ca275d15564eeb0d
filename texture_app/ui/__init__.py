"""The Gradio app. Importing it loads neither torch nor matplotlib, so the page comes up fast."""

from texture_app.ui.server import launch

__all__ = ["launch"]
