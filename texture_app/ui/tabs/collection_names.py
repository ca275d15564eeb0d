"""Names that are offered to the open collection, all stored names, and mending their database."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from texture_app.errors import UserError
from texture_app.labels import database, editing, store
from texture_app.labels.changes import SheetImport
from texture_app.labels.offers import Effect, Offer
from texture_app.labels.sheets import SheetOffer
from texture_app.labels.stored_names import StoredNames, find_stored_names, stored_names
from texture_app.progress import Progress
from texture_app.ui.files import export_path
from texture_app.ui.panel import Reply, action, query
from texture_app.ui.tabs.collection_base import FRESH_VIEW, Opens
from texture_app.workspace.exports import export_labels


class Offers(Opens):
    template = "collection_offers.html"
    _worked_out: tuple[object, object, list[dict[str, Any]]] = (None, None, [])

    def view(self, clear: bool = False) -> dict[str, Any]:
        """`clear` asks that a sheet's empty cells take names away."""
        pages, offers = self.state.pages, self.state.offers
        for_pages, asked, cards = self._worked_out
        if for_pages is not pages or asked != (offers, clear):
            cards = []
            with suppress(database.DamagedLabels):
                cards = [self._card(offer, clear) for offer in offers]
            self._worked_out = pages, (offers, clear), cards
        return {"damage": store.damage(pages), "cards": cards, "clear": clear}

    @action
    def take(self, key: str, token: str, clear: bool = False) -> Reply:
        pages, offer = self.state.require_pages(), _clearing(self._find(key), clear)

        def work(progress: Progress) -> None:
            taken = offer.take(pages, token)
            self.state.offers = []
            self.state.labels_changed()
            self.state.open(pages.root, progress)  # specimens, and so leaves, may have changed
            self.state.taken = taken

        self.state.jobs.start("open", "Taking the names", work)
        return Reply(params=FRESH_VIEW)

    @action
    def read_as(self, key: str, encoding: str) -> Reply:
        if not (isinstance(offer := self._find(key), SheetOffer) and offer.file):
            raise UserError("That sheet cannot be read again. Choose it once more.")
        return self._offer_sheet(offer.file, encoding)

    @action
    def decline(self, key: str) -> None:
        self._find(key).decline(self.state.require_pages())
        self.state.offers = [offer for offer in self.state.offers if offer.key != key]

    @action
    def undo(self, number: int) -> Reply:
        pages = self.state.require_pages()
        edit = editing.undo(pages, number)
        self.state.labels_changed()
        return replace(self._open(pages.root), toast=f"Undone: {edit.change}.")

    @action
    def restore(self) -> Reply:
        said = database.restore()
        return replace(
            self._open(self.state.pages.root) if self.state.pages else Reply(), toast=said
        )

    def _find(self, key: str) -> Offer:
        for offer in self.state.offers:
            if offer.key == key:
                return offer
        raise UserError("That is no longer on offer. Choose it again.")

    def _card(self, offer: Offer, clear: bool) -> dict[str, Any]:
        pages = self.state.require_pages()
        card: dict[str, Any] = {"offer": offer, "sheet": None, "empty": 0}
        if isinstance(offer, StoredNames):
            return card | {"effect": offer.effect(pages), "differing": offer.contradictions(pages)}
        change = cast(SheetImport, offer.change(pages))
        effects: list[Effect] = [offer.effect(pages)] * 2
        if any(not (entry.label or entry.names) for entry in change.entries):
            effects[True] = _clearing(offer, True).effect(pages)
        empty = len(effects[True].cleared) - len(effects[False].cleared)
        return card | {"effect": effects[clear], "sheet": change, "empty": empty}


class AllNames(Opens):
    template = "collection_stored.html"

    def view(self, listing: bool = False) -> dict[str, Any]:
        pages = self.state.pages
        try:
            sets = stored_names()
        except database.DamagedLabels:
            sets = []
        rows = [
            names.summary() | {"shared": names.shared_with(pages) if pages else 0}
            for names in (sets if listing else ())
        ]
        return {"total": len(sets), "rows": rows, "own": pages and pages.record}

    @action
    def attach(self, record: str) -> Reply:
        self.state.require_pages()
        return self._offer(find_stored_names(record))

    @action
    def open(self, folder: Path) -> Reply:
        return self._open(folder)

    @query
    def export(self, record: str, form: str) -> Reply:
        collection = find_stored_names(record).collection()
        export_labels(collection, path := export_path(f"{collection.root.name} names.{form}"))
        return Reply(download=path)


def _clearing(offer: Offer, clear: bool) -> Offer:
    return replace(offer, clear_empty=clear) if isinstance(offer, SheetOffer) else offer
