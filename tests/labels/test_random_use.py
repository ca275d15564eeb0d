"""Random use of the app and of a file manager, beside a plain model of what the user meant."""

import csv
import itertools
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from texture_app.labels import editing
from texture_app.labels.labelled import with_stored_labels
from texture_app.labels.sheets import offer_sheet
from texture_app.labels.stored_names import find_stored_names, names_on_offer
from texture_app.workspace.collections import open_and_remember
from texture_app.workspace.exports import export_labels

SPECIES = st.sampled_from(["oak", "elm", "ash"])
PICK = st.sampled_from(range(12))


@dataclass
class Folder:
    """A picture is known by its seed. `steps` are what the user did, each with an undone flag."""

    path: Path
    files: dict[str, int] = field(default_factory=dict)
    in_name: dict[int, str | None] = field(default_factory=dict)  # the label of its first name
    steps: list[list] = field(default_factory=list)
    record: str | None = None
    pages: object = None  # as opened, until a file is touched
    unsure: bool = False  # moved in a way that the app may ask about

    def meant(self):
        """The names that were given, and the name of every picture."""
        given, names = {}, dict(self.in_name)
        for undone, kind, what in self.steps:
            if kind == "rename" and not undone:
                for those in (given, names):
                    those.update({seed: what[1] for seed in those if those[seed] == what[0]})
            elif kind == "join":
                given |= {new: given[old] for new, old in what.items() if old in given}
            elif not undone:
                given |= what
        return given, names | given

    def shows(self):
        return {name: self.meant()[1][seed] for name, seed in self.files.items()}


def pick(items, at):
    return list(items)[at % len(items)]


class Botanist(RuleBasedStateMachine):
    def __init__(self, desk, place):
        super().__init__()
        self.desk, self.place, self.numbers = desk, place, itertools.count(1)
        self.folders, self.deleted = [], []
        self.scan_into(self.fresh_path(), ["a.png", "b.png", "c.png", "c1_1_w1.png", "9_w1.png"])
        for which, label in enumerate(["oak", "elm", "ash"]):  # so that there is much to lose
            self.label(0, which, label)

    def fresh_path(self, suffix=""):
        return self.place / f"folder {next(self.numbers)}{suffix}"

    def scan_into(self, path, names):
        self.folders.append(folder := Folder(path))
        for name in names:
            self.scan(folder, name)

    def scan(self, folder, name):
        folder.files[name] = seed = next(self.numbers)
        folder.in_name[seed] = "c1" if name.startswith("c1_") else None
        self.desk.draw(folder.path / name, seed)
        return seed

    def open(self, folder):
        pages = open_and_remember(folder.path)
        if folder.record not in (None, pages.record):
            assert folder.unsure, "a plain move was not followed"
            assert not editing.history(pages)
            given, names = folder.meant()
            shown = {seed: names[seed] for seed in folder.files.values()}
            kept = {s: n for s, n in shown.items() if s in given or n != folder.in_name[s]}
            offers = [one for one in names_on_offer(pages) if one.record.id == folder.record]
            assert offers or shown == {seed: folder.in_name[seed] for seed in shown}
            folder.steps = [[False, "name", kept] for offer in offers if offer.take(pages)]
            pages = open_and_remember(folder.path)
        folder.record, folder.pages, folder.unsure = pages.record, pages, False
        return self.check(folder)

    def check(self, folder):
        pages = with_stored_labels(folder.pages)
        assert {sample.name: sample.label for sample in pages.samples} == folder.shows()
        return pages

    def chosen(self, at):
        folder = pick(self.folders, at)
        return folder, self.check(folder) if folder.pages else self.open(folder)

    @invariant()
    def every_open_folder_shows_what_was_meant(self):
        for folder in self.folders:
            if folder.pages:
                self.check(folder)

    @rule(at=PICK)
    def reopen(self, at):
        self.open(pick(self.folders, at))

    @rule(at=PICK, which=PICK, label=SPECIES | st.none())
    def label(self, at, which, label):
        folder, pages = self.chosen(at)
        specimen = pick(pages.specimens, which)
        editing.label_specimens(pages, {specimen: label})
        seeds = (folder.files[pages.samples[n].name] for n in pages.specimens[specimen])
        folder.steps.append([False, "name", dict.fromkeys(seeds, label)])

    @rule(at=PICK, which=PICK, new=SPECIES)
    def rename_or_merge(self, at, which, new):
        folder, pages = self.chosen(at)
        if pages.classes and (old := pick(pages.classes, which)) != new:
            editing.rename_species(pages, old, new)
            folder.steps.append([False, "rename", (old, new)])

    @rule(at=PICK, which=PICK)
    def undo_or_restore(self, at, which):
        folder, pages = self.chosen(at)
        steps = [step for step in folder.steps if step[1] != "join"]
        if pairs := list(zip(steps, editing.history(pages), strict=True)):
            step, edit = pick(pairs[::-1], which)
            (editing.restore if step[0] else editing.undo)(pages, edit.number)
            step[0] = not step[0]

    @rule(at=PICK, rows=st.dictionaries(PICK, SPECIES, min_size=1, max_size=3))
    def import_a_few_rows(self, at, rows):
        folder, pages = self.chosen(at)
        rows = {pick(folder.files, which): label for which, label in rows.items()}
        sheet = self.fresh_path(".csv")
        sheet.write_text("file,label\n" + "".join(f"{a},{b}\n" for a, b in rows.items()))
        offer_sheet(pages, sheet).take(pages)
        folder.steps.append([False, "name", {folder.files[a]: b for a, b in rows.items()}])

    @rule(at=PICK, which=PICK, label=SPECIES | st.none())
    def edit_an_export_and_import_it(self, at, which, label):
        folder, pages = self.chosen(at)
        name, sheet = pick(folder.files, which), self.fresh_path(".csv")
        export_labels(pages, sheet, plain=True)
        rows = list(csv.DictReader(sheet.read_text().splitlines()))
        with sheet.open("w", newline="") as file:
            (writer := csv.DictWriter(file, rows[0])).writeheader()
            writer.writerows(row | {"label": label} if row["file"] == name else row for row in rows)
        offer_sheet(pages, sheet).take(pages)
        edited = {folder.files[name]: label} if label != folder.shows()[name] else {}
        folder.steps.append([False, "name", edited])

    @rule(at=PICK, which=PICK)
    def retag(self, at, which):
        folder = pick(self.folders, at)
        name, folder.pages = pick(folder.files, which), None
        self.desk.draw(folder.path / name, folder.files[name], f"tag {next(self.numbers)}")

    @rule(at=PICK, which=PICK, other=PICK)
    def swap_the_names_of_two_files(self, at, which, other):
        folder, _ = self.chosen(at)
        plain = [name for name in folder.files if "_" not in name]
        a, b = pick(plain, which), pick(plain, other)
        if a != b:
            for old, new in ((a, "aside"), (b, a), ("aside", b)):
                (folder.path / old).rename(folder.path / new)
            folder.files[a], folder.files[b] = folder.files[b], folder.files[a]
            self.open(folder)

    @rule(at=PICK, which=PICK)
    def scan_over_a_file(self, at, which):
        folder, _ = self.chosen(at)
        self.scan(folder, pick([name for name in folder.files if "_" not in name], which))
        self.open(folder)

    @rule(at=PICK)
    def add_an_image_to_a_specimen(self, at):
        folder, _ = self.chosen(at)
        given = folder.meant()[0]
        earlier = [seed for name, seed in folder.files.items() if name.startswith("9_")]
        new = self.scan(folder, f"9_w{len(earlier) + 1}.png")
        if given.keys() >= set(earlier) and len({given[seed] for seed in earlier}) == 1:
            folder.steps.append([False, "join", {new: earlier[0]}])
        self.open(folder)

    @rule(at=PICK, archived=st.booleans(), old_name_is_used_again=st.booleans())
    def move_the_folder(self, at, archived, old_name_is_used_again):
        folder, new = pick(self.folders, at), self.fresh_path()
        if archived or folder.path.parent != self.place:
            self.open_all()  # an unseen copy could not be told from the folder that has gone
            new.mkdir()
            new /= "archived"
        old, folder.path = folder.path, folder.path.rename(new)
        folder.pages = None
        if old_name_is_used_again and len(self.folders) < 4:
            self.scan_into(old, list(folder.files))
            self.open(self.folders[-1])

    @rule(at=PICK)
    def move_to_another_disk(self, at):
        self.open_all()
        folder = pick(self.folders, at)
        old, folder.path = folder.path, shutil.copytree(folder.path, self.fresh_path())
        shutil.rmtree(old)
        folder.unsure = len(self.folders) + len(self.deleted) > 1
        self.deleted.append(None)  # its record may be left behind
        self.open(folder)

    @precondition(lambda self: len(self.folders) < 4)
    @rule(at=PICK)
    def copy(self, at):
        folder, _ = self.chosen(at)
        path = shutil.copytree(folder.path, self.fresh_path())
        self.folders.append(copy := Folder(path, dict(folder.files), dict(folder.in_name)))
        if self.deleted:  # or nothing could tell it from a folder that has moved
            self.open(copy)

    @precondition(lambda self: len(self.folders) > 1)
    @rule(at=PICK)
    def delete(self, at):
        self.open_all()
        self.folders.remove(folder := pick(self.folders, at))
        shutil.rmtree(folder.path)
        self.deleted.append(folder)

    @rule(at=PICK, other=PICK)
    def take_the_names_of_another_folder(self, at, other):
        folder, pages = self.chosen(at)
        source = pick([*self.folders, *filter(None, self.deleted)], other)
        shared = set(folder.files.values()) & set(source.files.values())
        if source is not folder and source.steps and shared and not source.unsure:
            (given, names), (theirs, their_names) = folder.meant(), source.meant()
            free = (s for s in folder.files.values() if s in source.in_name and s not in given)
            taken = {
                seed: their_names[seed]
                for seed in free
                if names[seed] == folder.in_name[seed]
                and (seed in theirs or their_names[seed] != names[seed])
            }
            find_stored_names(source.record).take(pages)
            folder.steps.append([False, "name", taken])

    def open_all(self):
        for folder in self.folders:
            self.open(folder)

    def teardown(self):
        self.open_all()
        for folder in filter(None, self.deleted):
            if folder.steps:
                stored = find_stored_names(folder.record).collection().samples
                assert {s.name: s.label for s in stored}.items() >= folder.shows().items()


def test_no_name_is_lost_or_given_to_another_image(desk, tmp_path_factory, monkeypatch):
    def botanist():
        place = tmp_path_factory.mktemp("desk")
        monkeypatch.setenv("TEXTURE_APP_HOME", str(place / "home"))
        return Botanist(desk, place)

    seeded = settings(
        max_examples=10, stateful_step_count=25, derandomize=True, deadline=None, database=None
    )
    run_state_machine_as_test(botanist, settings=seeded)
