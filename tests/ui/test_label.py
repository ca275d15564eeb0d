import re
import shutil

import pytest
from playwright.sync_api import expect

from texture_app.data.demo import demo_folder
from texture_app.errors import UserError
from texture_app.labels.editing import determinations, history, label_specimens, rename_species
from texture_app.progress import SILENT
from texture_app.ui.suggestions import suggestion_job
from texture_app.ui.tabs.label import Desk
from texture_app.workspace.collections import open_collection

HOSTILE = "<img src=x onerror=alert(1)> \"'=1+1"
SPECIES = ("parallela", "punctata", "pilosa")


@pytest.fixture
def truth(state, tmp_path):
    """Opens eighteen of the demo's leaves under neutral names, and gives each one's species."""
    leaves = [leaf for name in SPECIES for leaf in sorted(demo_folder().glob(f"* {name}/*"))]
    truth = {}
    (tmp_path / "scans").mkdir()
    for number, leaf in enumerate(leaves):
        truth[f"{number:03}"] = leaf.parent.name
        for window, image in enumerate(sorted(leaf.iterdir())[:2]):
            shutil.copy(image, tmp_path / "scans" / f"{number:03}_w{window}.png")
    state.open(tmp_path / "scans", SILENT)
    return truth


def stored(state):
    """As another process, such as the command line, would find them."""
    return {s.specimen: s.label for s in open_collection(state.collection.root).labelled}


def give(state, names):
    label_specimens(state.collection, names, who="Inês")
    state.labels_changed()


def choose(page, mode):
    button = page.locator(".modes").get_by_role("button", name=mode)
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")


def on_show(page):
    expect(page.locator(".bench")).to_have_attribute("data-specimen", re.compile("."))
    return page.locator(".bench").get_attribute("data-specimen")


def saved(page):
    expect(page.locator(".bench:not(.stale) .saving")).not_to_contain_text("Saving")


def ticked(form):
    return form.locator(".pick:has(:checked)").evaluate_all("picks => picks.map(p => p.title)")


def test_from_no_labels_to_a_named_and_reviewed_collection(truth, state, page, tab):
    label = tab("Label")
    label.get_by_label("Labelling as").fill("Inês")
    page.keyboard.press("Enter")

    fields = label.locator(".varied input")
    expect(fields).to_have_count(12)
    first = [field.get_attribute("placeholder").split()[-1] for field in fields.all()[:6]]
    assert {truth[name] for name in first} == set(truth.values())
    fields.first.focus()
    page.keyboard.type("".join(f"{truth[name]}\n" for name in first))
    label.get_by_role("button", name="Save the names").click()
    expect(label.locator(".proposal")).to_have_count(3)
    assert stored(state) == {name: truth[name] for name in first}

    choose(page, "Look-alikes")
    expect(label.locator(".bench")).to_be_hidden()
    group = label.locator(".group").first
    group.locator(".pick").last.click()
    together = ticked(group)
    group.get_by_label("Name of this group").fill(truth[together[0]])
    group.get_by_role("button", name="Name the ticked").click()
    expect(label.locator(".tally")).to_contain_text(f"{6 + len(together)} of 18")
    assert stored(state) == {name: truth[name] for name in first + together}

    choose(page, "Confirm many")
    label.get_by_role("button", name="70%").click()
    expect(label.get_by_role("button", name="70%")).to_have_attribute("aria-pressed", "true")
    label.locator(".pick").first.click()
    confirmed = ticked(label)
    label.get_by_role("button", name="Confirm the ticked").click()
    expect(label.locator(".latest")).to_contain_text(f"Named {len(confirmed)} specimens")
    assert stored(state) == {name: truth[name] for name in first + together + confirmed}

    give(state, {"017": "Synthetica pilossa"})
    choose(page, "Species")
    label.get_by_role("button", name="Merge as Synthetica pilosa").click()
    expect(label.locator(".variant")).to_have_count(0)
    assert stored(state)["017"] == "Synthetica pilosa"
    label.get_by_label("New name of Synthetica pilosa").fill(HOSTILE)
    page.keyboard.press("Enter")
    label.get_by_role("button", name=HOSTILE, exact=True).click()
    expect(label.locator(".source").first).to_contain_text("Inês")
    label.get_by_role("checkbox").first.check()
    before = stored(state)
    label.get_by_role("button", name="Remove label").click()
    expect(label.locator(".relabel .note")).to_contain_text("Took the name off")
    assert len(stored(state)) == len(before) - 1
    page.keyboard.press("Control+z")
    expect(label.locator(".latest")).to_contain_text(f"Renamed Synthetica pilosa to {HOSTILE}")
    assert stored(state) == before

    choose(page, "History")
    renaming = label.locator(".history tr", has_text="Renamed")
    renaming.get_by_role("button", name="Undo").click()
    expect(renaming.get_by_role("button", name="Restore")).to_be_visible()
    assert HOSTILE not in stored(state).values()
    renaming.get_by_role("button", name="Restore").click()
    expect(renaming.get_by_role("button", name="Undo")).to_be_visible()
    assert stored(state) == before
    assert {edit.who for edit in history(state.collection)} == {"Inês"}
    expect(page.locator("img[src=x]")).to_have_count(0)

    give(state, truth | {"000": truth["006"], "017": truth["001"]})
    choose(page, "One at a time")
    label.get_by_role("button", name="Review suspect labels").click()
    expect(label.locator(".suspect")).to_have_count(2)
    label.get_by_role("button", name=f"Change to {truth['000']}").click()
    expect(label.locator(".suspect h3")).to_have_text(["017"])
    label.get_by_role("button", name=f"Keep {truth['001']}").click()
    expect(label.get_by_text("Nothing looks wrong")).to_be_visible()
    assert stored(state) == truth | {"017": truth["001"]}


def test_keys_name_the_specimen_on_show_however_slow_the_server(
    truth, state, page, tab, url, monkeypatch
):
    give(state, {name: truth[name] for name in ("000", "006", "012")})
    label = tab("Label")
    expect(label.locator(".proposal")).to_have_count(3)
    saved(page)
    expect(label.locator(".windows img")).to_have_count(2)

    held, expected = [], stored(state)
    page.route(re.compile("component_server"), lambda route: held.append(route))

    def type_keys(keys, name):
        expected[on_show(page)] = name
        page.keyboard.type(keys)

    type_keys("\n", label.locator(".proposal b").nth(0).inner_text())
    type_keys("3", label.locator(".proposal b").nth(2).inner_text())
    type_keys(f"{HOSTILE}\n", HOSTILE)
    type_keys(" 123\n", "123")
    page.keyboard.press("ArrowRight")
    mistaken = on_show(page)
    page.keyboard.type("mistake\n")
    page.keyboard.press("Control+z")
    assert on_show(page) == mistaken
    page.keyboard.type("punc")
    page.keyboard.press("Tab")
    type_keys("\n", "Synthetica punctata")
    refused = on_show(page)
    page.keyboard.type("NA\n")
    assert len(stored(state)) == 3
    folder = state.collection.root
    state.close()  # as if the app were killed, and were slow to open the folder once restarted
    for route in held:
        route.abort()
    with page.expect_response(lambda reply: '"typed"' in (reply.request.post_data or "")):
        page.unroute_all()
    state.open(folder, SILENT)
    expect(label.locator(".remarks .bad")).to_contain_text(f"{refused} was not named NA")
    saved(page)
    assert stored(state) == expected
    assert len(expected) == 8

    other = page.context.new_page()
    other.goto(url)
    other.get_by_role("tab", name="Label", exact=True).click()
    contested = on_show(page)
    while on_show(other) != contested:
        other.keyboard.press("ArrowRight")
    other.keyboard.type("theirs\n")
    expect(label.locator(".proposals")).to_contain_text("has named it theirs meanwhile")
    assert on_show(page) == contested
    page.keyboard.type("mine\n")
    expect(label.locator(".remarks .warn")).to_contain_text("had been named theirs")
    last = on_show(other)
    other.keyboard.type("theirs\n")
    saved(other)
    page.keyboard.press("ArrowLeft")  # takes back this page's name, though it is not the latest
    saved(page)
    assert stored(state) == expected | {contested: "theirs", last: "theirs"}
    other.close()

    monkeypatch.setattr("texture_app.ui.tabs.label_bench.CARDS_AHEAD", 2)  # so keys outrun cards
    page.keyboard.press("ArrowRight")  # past the contested one
    skipped = on_show(page)
    page.keyboard.press("ArrowRight")
    saved(page)
    waiting = set(truth) - set(stored(state))
    page.keyboard.type("".join(f"n{number}\n" for number in range(len(waiting) + 2)))
    expect(label.get_by_text("Every specimen has a name")).to_be_visible()
    assert {stored(state)[name] for name in waiting} == {f"n{n}" for n in range(len(waiting))}
    assert stored(state)[skipped] == f"n{len(waiting) - 1}"
    assert {found.source for found in determinations(state.collection)} == {"person"}
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_double_click_acts_once(truth, state, page, tab):
    def slow_double_click(button, shown_after_one):
        x, y, width, height = map(button.bounding_box().get, ("x", "y", "width", "height"))
        before = len(history(state.collection))
        page.mouse.click(x + width / 2, y + height / 2)
        shown_after_one()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        choose(page, "History")  # whose drawing does not wait for actions, but signing does
        label.get_by_label("Labelling as").fill(f"Inês {before}")
        with page.expect_response(lambda reply: '"sign"' in (reply.request.post_data or "")):
            page.keyboard.press("Enter")
        assert len(history(state.collection)) == before + 1

    give(state, {name: truth[name] for name in truth if int(name) % 6 < 3})
    label = tab("Label")
    choose(page, "Confirm many")
    label.get_by_role("button", name="70%").click()
    expect(label.get_by_role("button", name="70%")).to_have_attribute("aria-pressed", "true")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("texture_app.ui.tabs.label.GRID", 2)
        state.changed()
        expect(label.locator(".pick")).to_have_count(2)
        confirm = label.get_by_role("button", name="Confirm the ticked")
        slow_double_click(confirm, lambda: expect(label.locator(".tally")).to_contain_text("11 of"))

    give(state, truth | {"000": truth["006"], "017": truth["001"]})
    choose(page, "Review")
    expect(label.locator(".suspect")).to_have_count(2)
    change = label.get_by_role("button", name="Change to").first
    slow_double_click(change, lambda: expect(label.locator(".suspect")).to_have_count(1))


def test_the_keys_stay_with_the_bench_and_undo_only_its_own_steps(truth, state, page, tab):
    give(state, {name: truth[name] for name in ("000", "006", "012")})
    rename_species(state.collection, truth["000"], "Quercus")
    give(state, {"001": "Quercus"})
    page.route(re.compile("component_server"), lambda route: route.abort(), times=4)
    label = tab("Label")  # whose panels all ask in vain at first
    expect(label.locator(".proposal")).to_have_count(3)
    label.get_by_role("button", name="Undo last change").click()
    page.keyboard.type("\n\n\n")
    expect(label.locator(".tally")).to_contain_text("6 of 18")
    choose(page, "One at a time")
    page.keyboard.press("Enter")
    expect(label.locator(".tally")).to_contain_text("7 of 18")
    for _ in range(6):
        page.keyboard.press("ArrowLeft")
    expect(label.locator(".tally")).to_contain_text("3 of 18")
    saved(page)
    assert stored(state) == {"000": "Quercus", "006": truth["006"], "012": truth["012"]}


def test_typed_names_outlast_another_mode_and_every_mode_fits_a_narrow_window(
    truth, state, page, tab, spilling
):
    label = tab("Label")
    field = label.locator(".varied input").nth(1)
    field.fill("Handroanthus impetiginosus (Mart. ex DC.) Mattos")
    choose(page, "Look-alikes")
    choose(page, "Varied set")
    expect(field).to_have_value(re.compile("Handroanthus"))
    label.get_by_role("button", name="Save the names").click()
    expect(label.locator(".tally")).to_contain_text("1 of 18")

    give(state, {name: truth[name] for name in truth if int(name) % 6 < 4} | {"000": truth["006"]})
    give(state, {"013": "Handroanthus impetiginosus (Mart. ex DC.) Mattos"})
    expect(label.locator(".latest")).to_contain_text("013")
    for mode in label.locator(".modes button").all_inner_texts():
        choose(page, mode)
        if mode == "One at a time":
            expect(label.locator(".proposal")).to_have_count(3)
        assert not spilling(), mode


def test_a_copy_under_another_name_heads_the_review(state, tmp_path, page, tab):
    for species in SPECIES[:2]:
        shutil.copytree(demo_folder() / f"Synthetica {species}", tmp_path / "scans" / species)
    original = tmp_path / "scans" / "parallela" / "leaf 1" / "window 1.png"
    (tmp_path / "scans" / "punctata" / "leaf 9").mkdir()
    shutil.copy(original, tmp_path / "scans" / "punctata" / "leaf 9" / "copy.png")
    state.open(tmp_path / "scans", SILENT)
    label = tab("Label")
    label.get_by_role("button", name="Review suspect labels").click()
    expect(label.locator(".suspect").first).to_contain_text("Repeated under another name")
    label.get_by_role("button", name="Name both parallela").click()
    expect(label.locator(".suspect .badge")).to_have_text(["Repeated"])
    assert state.collection.classes == {"parallela": 19, "punctata": 18}


def test_the_grid_leaves_a_name_that_was_given_meanwhile(truth, state):
    specimens = suggestion_job(state).worklist.specimens
    give(state, {"000": "theirs"})
    reply = Desk(state).confirm([(specimens[name].handle, "mine") for name in ("000", "001")])
    assert stored(state) == {"000": "theirs", "001": "mine"}
    assert "meanwhile" in reply.toast


def test_a_name_never_lands_on_a_namesake_in_another_collection(truth, state, tmp_path):
    handle = suggestion_job(state).worklist.specimens["000"].handle
    (tmp_path / "other").mkdir()
    shutil.copy(tmp_path / "scans" / "001_w0.png", tmp_path / "other" / "000_w0.png")
    state.open(tmp_path / "other", SILENT)
    with pytest.raises(UserError, match="not in the collection"):
        Desk(state).name_group([handle], "oak")
    assert stored(state) == {}
