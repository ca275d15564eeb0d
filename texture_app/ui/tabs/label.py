"""The Label tab: naming many specimens at once, the species, the review list and the history."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby
from typing import Any, Literal

from pydantic import Json

from texture_app.data.naming import clean_name
from texture_app.errors import UserError
from texture_app.labels import checklist, editing, store
from texture_app.labels.botanical import parse_name
from texture_app.labels.spelling import spelling_variants
from texture_app.ui.panel import Reply, action
from texture_app.ui.relabel import Relabelling
from texture_app.ui.rendering import paged
from texture_app.ui.suggestions import suggestion_job
from texture_app.ui.tabs.label_bench import Bench
from texture_app.ui.tabs.label_checklist import Checklist
from texture_app.workspace.worklist import Worklist

Mode = Literal["varied", "groups", "one", "grid", "review", "species", "history"]
VARIED, GRID = 12, 48
KEPT = "Kept on review"
_NAME_FIELD = "name:"  # followed by a specimen's handle


class Desk(Relabelling):
    template = "label.html"
    script = "label.js"
    how = "Corrected in the list of species"

    def view(
        self,
        mode: Mode | None = None,
        page: int = 0,
        least: float = 0.9,
        species: str = "",
        kept: bool = False,
    ) -> dict[str, Any]:
        if not self.state.collection:
            return {}
        study = suggestion_job(self.state)
        worklist = study.worklist
        mode = mode or ("one" if worklist.species else "varied")
        if mode == "review" or (worklist.unlabelled and mode not in ("species", "history")):
            study.begin_once()
        edits = editing.history(worklist.collection)[::-1]
        values: dict[str, Any] = {
            "mode": mode,
            "worklist": worklist,
            "studying": study.running,
            "labeller": store.labeller(),
            "latest": next((edit for edit in edits if not edit.undone), None),
            "species": species if species in worklist.species else None,
            "variants": spelling_variants(tuple(worklist.species)),
        }
        match mode:
            case "varied":
                values["varied"] = [worklist.specimens[name] for name in worklist.queue[:VARIED]]
            case "groups":
                values["page"] = paged(worklist.look_alike_groups(), page, 4)
            case "grid":
                values |= _grid(worklist, least, page)
            case "review":
                values |= _review(worklist, kept, page)
            case "species" if species in worklist.species:
                values["page"] = paged(worklist.species[species], page, 60)
                values["control"] = self.relabel_control()
            case "species":
                values |= _roster(worklist, page)
            case "history":
                values["page"] = paged(edits, page, 50)
        return values

    @action
    def study(self) -> None:
        suggestion_job(self.state).begin()

    @action
    def sign(self, who: str) -> None:
        store.set_labeller(clean_name(who)[: editing.LONGEST_NAME])

    @action
    def name_each(self, **fields: str) -> Reply:
        names = {f.removeprefix(_NAME_FIELD): text for f, text in fields.items() if text.strip()}
        if not names:
            raise UserError("No name is typed. Name the leaves that you know, and leave the rest.")
        return self._name_unlabelled(names, "Typed")

    @action
    def name_group(self, handles: list[str], label: str) -> Reply:
        return self._name_unlabelled(dict.fromkeys(handles, label), "Named with its look-alikes")

    @action
    def confirm(self, choices: list[Json[tuple[str, str]]]) -> Reply:
        """Each choice is a specimen and the name that the page showed for it."""
        return self._name_unlabelled(dict(choices), "Suggestion confirmed in the grid")

    @action
    def correct(self, handles: list[str], label: str | None) -> Reply:
        return self._name(dict.fromkeys(handles, label), "Corrected on review")

    @action
    def settle(self, handle: str, label: str) -> Reply:
        return self._name({handle: label}, "Chosen among its images' names")

    @action
    def keep(self, handle: str, label: str) -> Reply:
        return self._name({handle: label}, KEPT)

    @action
    def rename(self, old: str, new: str) -> Reply:
        edit = editing.rename_species(self.state.require_collection(), old, new)
        self.state.labels_changed()
        return Reply(toast=f"{edit.change}.")

    @action
    def restore(self, number: int) -> Reply:
        edit = editing.restore(self.state.require_collection(), number)
        self.state.labels_changed()
        return Reply(toast=f"Restored: {edit.change}.")

    def _name_unlabelled(self, names: Mapping[str, str], how: str) -> Reply:
        """A name that another page has given meanwhile stays."""
        worklist = suggestion_job(self.state).worklist
        left = {handle: name for handle, name in names.items() if not worklist.find(handle).label}
        if names and not left:
            raise UserError("These were all named meanwhile, in another page. Nothing is changed.")
        said = self._name(left, how).toast
        taken = len(names) - len(left)
        return Reply(toast=f"{said} {taken:,} named meanwhile stayed as named." if taken else said)

    def _name(self, names: Mapping[str, str | None], how: str) -> Reply:
        worklist = suggestion_job(self.state).worklist
        by_specimen = {worklist.find(handle).name: name for handle, name in names.items()}
        edit = editing.label_specimens(worklist.collection, by_specimen, how)
        self.state.labels_changed()
        return Reply(toast=f"{edit.change}.")


def _grid(worklist: Worklist, least: float, page: int) -> dict[str, Any]:
    confident = worklist.confident(least)
    shown = paged(confident, page, GRID)
    sections = [(label, list(own)) for label, own in groupby(shown.items, lambda one: one[0])]
    return {"page": shown, "total": len(confident), "sections": sections, "least": least}


def _roster(worklist: Worklist, page: int) -> dict[str, Any]:
    shown = paged(list(worklist.species), page, 50)
    families, accepted = {}, {}
    with suppress(UserError):  # the checklist's own card says that it is damaged
        for label in shown.items if checklist.checklist_in_use() else ():
            taxon = checklist.look_up(label)
            families[label], accepted[label] = checklist.family_of(label), taxon and taxon.accepted
    return {"page": shown, "families": families, "accepted": accepted, "homonyms": _are_homonyms}


def _are_homonyms(first: str, second: str) -> bool:
    a, b = parse_name(first), parse_name(second)
    return bool(a and b and a.taxon == b.taxon and a.authors and b.authors)


def _review(worklist: Worklist, kept: bool, page: int) -> dict[str, Any]:
    unsettled = [
        suspect
        for suspect in worklist.suspects
        if worklist.determination(suspect.samples[0].specimen).how != KEPT
    ]
    settled = len(worklist.suspects) - len(unsettled)
    shown = worklist.suspects if kept else unsettled
    return {"page": paged(shown, page, 10), "total": len(shown), "kept": kept, "settled": settled}


PANELS = (Desk, Bench, Checklist)
