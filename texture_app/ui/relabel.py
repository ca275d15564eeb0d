"""Correcting the labels of chosen images from any tab. `relabel.html` is the control."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from texture_app.errors import UserError
from texture_app.labels import checklist, editing
from texture_app.labels.changes import Edit, Labelling
from texture_app.ui.panel import Panel, Reply, action, query


@dataclass(frozen=True)
class Control:
    id: str
    species: Sequence[str]
    latest: (
        Edit | None
    )  # the collection's last change, if this control made it since the last training


class Naming(Panel):
    """A panel with fields for a species' name, which `static/names.js` completes."""

    @query
    def complete(self, typed: str) -> Reply:
        """A synonym is offered as its accepted name."""
        return Reply(
            data=[
                {"name": t.accepted or t.name, "remark": f"for {t.name}" if t.accepted else ""}
                for t in checklist.complete(typed)
            ]
        )


class Relabelling(Naming):
    """A panel whose view passes `self.relabel_control()` to the `relabel` macro."""

    how: ClassVar[str] = "Corrected"  # goes into the history and the exports

    def relabel_control(self) -> Control | None:
        if not (collection := self.state.collection):
            return None
        last = next((e for e in reversed(editing.history(collection)) if not e.undone), None)
        own = last and isinstance(last.change, Labelling) and last.change.how == self.how
        if own and last and (run := self.state.run):
            own = last.when >= datetime.fromisoformat(run.created).astimezone()
        return Control(type(self).__name__, list(collection.classes), last if own else None)

    @action
    def relabel(self, keys: list[str], label: str, remove: bool = False) -> None:
        """Name each specimen that has one of these images."""
        collection, chosen = self.state.require_collection(), set(keys)
        if not chosen:
            raise UserError("No image is chosen. Tick one or more.")
        found = [sample for sample in collection.samples if sample.key in chosen]
        if chosen - {sample.key for sample in found}:
            raise UserError(
                "These images are not in the open collection, as it is now cut. Open the "
                "collection that they came from, or train again."
            )
        names = {sample.specimen: None if remove else label for sample in found}
        editing.label_specimens(collection, names, self.how)
        self.state.labels_changed()

    @action
    def undo(self, number: int) -> Reply:
        edit = editing.undo(self.state.require_collection(), number)
        self.state.labels_changed()
        return Reply(toast=f"Undone: {edit.change}.")
