"""One specimen at a time. The page holds the next few cards, so no key waits for the server."""

from itertools import islice
from typing import Any

from texture_app.labels import editing
from texture_app.labels.spelling import spelling_variants
from texture_app.ui.panel import Reply, action, query
from texture_app.ui.relabel import Naming
from texture_app.ui.rendering import render
from texture_app.ui.suggestions import suggestion_job
from texture_app.workspace.worklist import Specimen, Worklist

CARDS_AHEAD = 10
_ASK_AGAIN = Reply()  # after a restart, the page's waiting names arrive before the folder is open


class Bench(Naming):
    template = "label_bench.html"
    script = "label_bench.js"
    live = False

    @query
    def cards(self, showing: str | None, later: list[str]) -> Reply:
        """The card on show, brought up to date, and the head of the queue, with `later` last."""
        if not self.state.collection:
            return _ASK_AGAIN
        worklist = suggestion_job(self.state).worklist
        turn = {handle: at for at, handle in enumerate(later, 1)}
        waiting = (worklist.specimens[name] for name in worklist.queue)
        ordered = sorted(waiting, key=lambda specimen: turn.get(specimen.handle, 0))
        ahead = islice((one for one in ordered if one.handle != showing), CARDS_AHEAD)
        shown = next((one for one in worklist.specimens.values() if one.handle == showing), None)
        return Reply(
            data={
                "showing": shown and self._card(worklist, shown),
                "next": [self._card(worklist, specimen) for specimen in ahead],
                "species": list(worklist.species),
            }
        )

    @action
    def name(self, handle: str, label: str, typed: bool) -> Reply:
        if not self.state.collection:
            return _ASK_AGAIN
        before = suggestion_job(self.state).worklist
        specimen = before.find(handle)
        how = "Typed" if typed else "Chosen from the suggestions"
        edit = editing.label_specimens(before.collection, {specimen.name: label}, how)
        self.state.labels_changed()
        after = suggestion_job(self.state).worklist
        stored, warning = after.find(handle).label, None
        if specimen.label not in (None, stored):
            warning = f"{specimen.name} had been named {specimen.label}. Undo brings that back."
        elif stored not in before.species:
            pairs = (pair for pair in spelling_variants(tuple(after.species)) if stored in pair)
            if pair := next(pairs, None):
                warning = f"Are {' and '.join(pair)} one species? You can merge them under Species."
        return Reply(data={"number": edit.number, "warning": warning})

    @action
    def undo(self, number: int) -> Reply:
        if not self.state.collection:
            return _ASK_AGAIN
        editing.undo(self.state.collection, number)
        self.state.labels_changed()
        return Reply(data={"number": number})

    def _card(self, worklist: Worklist, specimen: Specimen) -> dict[str, Any]:
        suggestion = worklist.suggested.get(specimen.name)
        names: list[tuple[str, float | None]] = list(suggestion.names) if suggestion else []
        if specimen.label:  # in another page, while this one showed it
            names = [(specimen.label, None)]
        scans = dict.fromkeys(sample.image_id for sample in specimen.samples if sample.box)
        values = {
            "specimen": specimen,
            "scans": list(filter(None, map(self.state.find, scans))),
            "names": names,
            "worklist": worklist,
            "unfamiliar": bool(suggestion and suggestion.unfamiliar),
        }
        return {
            "handle": specimen.handle,
            "specimen": specimen.name,
            "names": [name for name, _ in names],
            "images": render("label_card.html", part="images", **values),
            "choices": render("label_card.html", part="choices", **values),
        }
