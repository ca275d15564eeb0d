"""The one named endpoint, for `gradio_client`."""

import shutil
from pathlib import Path
from typing import Any

import gradio as gr

from texture_app.errors import UserError
from texture_app.progress import SILENT
from texture_app.ui import files
from texture_app.ui.jobs import explain_failure
from texture_app.ui.state import State
from texture_app.workspace.batches import Batch


def mount(state: State) -> None:
    # Gradio's image and file components would re-encode an upload, or fetch an address.
    def classify(image: gr.FileData) -> list[dict[str, Any]]:
        """The chosen model's answers: a row for each leaf, as `texture-app classify` gives."""
        folder = files.scratch_folder()
        try:
            (path,) = files.gather([_upload(image)], folder)
            batch = Batch(state.require_run(), [path], folder, uploaded=True)
            batch.classify(SILENT)
            return [answer.row() for answer in batch.answers]
        except Exception as error:
            raise gr.Error(explain_failure(error), print_exception=False) from error
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    gr.api(classify, api_name="classify")


def _upload(image: object) -> files.Upload:
    match image:
        case {"path": str(path)}:
            return files.Upload(Path(path), Path(path).name)
    raise UserError("Give the image as gradio_client.handle_file(path).")
