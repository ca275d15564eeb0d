"""Choosing the checklist of names, below the list of species."""

from pathlib import Path
from typing import Any

from texture_app.data.folders import clean_path
from texture_app.errors import UserError
from texture_app.labels import checklist
from texture_app.progress import Progress
from texture_app.ui.files import Upload, receive
from texture_app.ui.panel import Panel, action


class Checklist(Panel):
    template = "label_checklist.html"

    def view(self, mode: str = "", species: str = "") -> dict[str, Any]:
        if mode != "species" or species or not self.state.collection:
            return {"shown": False}
        try:
            return {"shown": True, "in_use": checklist.checklist_in_use(), "fault": None}
        except UserError as error:
            return {"shown": True, "in_use": None, "fault": str(error)}

    @action
    def use(self, path: str) -> None:
        self._index(clean_path(path))

    @action
    def upload(self, files: list[Upload]) -> None:
        self._index(receive(files))

    @action
    def remove(self) -> None:
        checklist.remove_checklist()

    def _index(self, source: Path) -> None:
        def work(progress: Progress) -> str:
            checklist.use_checklist(source, progress)
            return f"{source.name} is now the checklist."

        self.state.jobs.start("checklist", f"Reading {source.name}", work)
