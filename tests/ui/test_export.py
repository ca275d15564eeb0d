import csv

from PIL import Image, ImageDraw
from playwright.sync_api import expect

from texture_app.data.demo import draw_window
from texture_app.labels.editing import label_specimens, rename_species
from texture_app.leaves.framing import Windows
from texture_app.model.texture_model import load_model
from texture_app.progress import SILENT
from texture_app.ui.tabs.export import Tables
from texture_app.workspace.collections import open_collection
from texture_app.workspace.session import WindowChoice

HOSTILE = "=1+1 <img src=x onerror=alert(1)> Ipê"


def test_everything_that_can_be_exported(trained, state, page, tab, tmp_path):
    def download(button):
        with page.expect_download() as started:
            export.get_by_role("button", name=button).click()
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return path

    def choose(button):
        export.get_by_role("button", name=button).click()
        expect(export.get_by_role("button", name=button)).to_have_attribute("aria-pressed", "true")

    def database_rows():
        with download("CSV for a database").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def facts(collection):
        return [(sample.name, sample.label, sample.specimen) for sample in collection.samples]

    first, second, third = list(state.collection.specimens)[:3]
    label_specimens(state.collection, {first: HOSTILE, second: "007", third: None}, who="Inês")
    rename_species(state.collection, "Synthetica parallela", "Poa annua")
    state.labels_changed()
    export = tab("Export")
    expect(export.locator(".preview")).to_contain_text(HOSTILE)
    expect(export.get_by_text("labels have changed")).to_be_visible()
    for button in ("Excel workbook", "CSV for Excel", "CSV for a database"):
        sheet = download(button)
        assert facts(open_collection(state.collection.root, sheet)) == facts(state.collection)

    choose("By specimen")
    choose("From the model")
    export.get_by_role("button", name="Make the predictions").click()
    rows = database_rows()
    assert [row["label"] for row in rows[1:3]] == ["007", ""]
    assert {row["predicted_by"] for row in rows} == {"held-out test"}
    assert {row["prediction"] for row in rows if row["label"] == "Poa annua"} == {"Poa annua"}

    choose("Darwin Core")
    expect(export.get_by_text("The label of 2 specimens is a code")).to_be_visible()
    terms = "scientificName", "identifiedBy", "identificationVerificationStatus"
    assert [tuple(row[term] for term in terms) for row in database_rows()[1:4]] == [
        ("", "Inês", "confirmed"),
        (rows[2]["prediction"], "Texture App (software)", "machine suggestion"),
        ("Synthetica hirsuta", "", "unverified"),
    ]

    export.get_by_label("Copy into").fill(str(state.collection.root / "inside"))
    export.get_by_role("button", name="Copy the images").click()
    expect(page.get_by_text("Choose a folder outside it")).to_be_visible()
    export.get_by_label("Copy into").fill(f'"{tmp_path / "sorted"}"')
    page.get_by_role("button", name="Dismiss").click()
    export.get_by_role("button", name="Copy the images").click()
    expect(page.locator(".toast", has_text="Copied 108 files")).to_be_visible()
    assert len(list((tmp_path / "sorted" / "Poa annua").rglob("*.png"))) == 18
    rename_species(state.collection, "Poa annua", "Poa trivialis")
    state.labels_changed()
    export.get_by_role("button", name="Copy the images").click()
    expect(page.locator(".jobs")).to_contain_text("no longer have: 18 files in Poa annua.")

    assert load_model(download("Save the model")).classes == state.model.classes != trained.classes
    assert "Synthetica punctata" in download("Save the report").read_text("utf-8")
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_scan_too_small_to_cut_is_still_exported(state, tmp_path):
    (folder := tmp_path / "scans" / "oak").mkdir(parents=True)
    draw_window(0, 0, 0).save(folder / "large.png")
    sheet = Image.new("RGB", (400, 400), "white")
    ImageDraw.Draw(sheet).ellipse((180, 60, 220, 340), "green")  # narrower than a window
    sheet.save(folder / "small.png")
    state.open(folder.parent, SILENT)
    state.show(state.pages, WindowChoice(Windows(64, 2)), SILENT)
    assert {sample.path.name for sample in state.collection.samples} == {"large.png"}
    assert [row["file"][-9:] for row in Tables(state).view()["rows"]] == ["large.png", "small.png"]


def test_darwin_core_asks_once_for_what_it_cannot_know(tab, demo):
    export = tab("Export")
    export.get_by_role("button", name="Darwin Core").click()
    expect(export.locator(".terms")).to_contain_text("basisOfRecord is empty for 36 specimens")
    export.get_by_label("What the records rest on").select_option("LivingSpecimen")
    export.get_by_label("Collected on").fill("2026-05")
    export.get_by_role("button", name="Keep for this collection").click()
    expect(export.locator(".preview tbody tr").first).to_contain_text("LivingSpecimen")
    expect(export.locator(".terms .note")).to_have_count(0)


def test_vectors_are_saved_with_a_row_an_image(page, tab, trained, demo, settle):
    export = tab("Export")
    export.get_by_role("button", name="Compute the vectors").click()
    with page.expect_download() as download:
        export.get_by_role("button", name="Vectors as CSV").click()
    header, *rows = download.value.path().read_text("utf-8").splitlines()
    assert header.startswith("file,label,specimen,f0,f1,") and len(rows) == len(demo.samples)


def test_each_leaf_of_a_page_has_its_own_vector(page, tab, state, tmp_path, sheet_of_leaves):
    (tmp_path / "scans").mkdir()
    sheet_of_leaves(0, 5).save(tmp_path / "scans" / "two.png")
    sheet_of_leaves(3).save(tmp_path / "scans" / "one.png")
    state.open(tmp_path / "scans", SILENT)
    label_specimens(state.collection, {"two.png leaf 2": "oak"})
    state.labels_changed()
    export = tab("Export")
    export.get_by_role("button", name="Compute the vectors").click()
    with page.expect_download() as download:
        export.get_by_role("button", name="Vectors as CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8").splitlines()))
    places = [(row["file"], row["leaf"], row["label"]) for row in rows]
    assert places == [("one.png", "1", ""), ("two.png", "1", ""), ("two.png", "2", "oak")]
    assert len({row["f0"] for row in rows}) == 3
