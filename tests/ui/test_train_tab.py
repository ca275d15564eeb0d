import re
import threading

from playwright.sync_api import expect

from texture_app.data.demo import draw_window
from texture_app.evaluation import trials
from texture_app.features.autoencoder import untrained_autoencoder
from texture_app.progress import SILENT
from texture_app.ui.state import State
from texture_app.workspace import autoencoders, runs


def test_from_the_demo_to_results_to_a_named_scan_and_back_after_a_restart(
    page, tab, state, tmp_path
):
    tab("Collection").get_by_role("button", name="Try the demo").click()
    expect(page.locator(".job")).to_be_visible()
    results = page.locator("#results-tab")
    expect(results.locator(".matrix")).to_be_visible()
    expect(results).to_contain_text(re.compile("synthetic", re.I))
    expect(results.locator(".headline")).to_contain_text(f"{state.run.accuracy:.1%}")
    cards = results.locator(".species-cards article")
    expect(cards).to_have_count(6)
    expect(cards.first).to_contain_text(re.compile("recall.*precision", re.I | re.S))
    assert 0.6 < state.run.accuracy < 1  # hard enough to leave confusions to look at
    assert state.model.card.images == len(state.collection.samples)

    draw_window(4, leaf=9, window=0).save(tmp_path / "new leaf.png")
    classify = tab("Classify")
    classify.locator("input[multiple]").set_input_files(tmp_path / "new leaf.png")
    expect(classify.locator(".verdict h2")).to_have_text("Synthetica parallela")

    again = State()
    again.resume()
    assert again.jobs.all()[0].ended.wait(120)
    assert (again.run, again.collection.samples) == (state.run, state.collection.samples)


def test_training_outlives_a_reload_and_can_be_cancelled(
    page, tab, state, demo, monkeypatch, tmp_path
):
    go_on, evaluate = threading.Event(), trials.run_trial

    def held(*args, progress, **options):
        while not go_on.wait(0.02):
            progress("Held by the test")
        return evaluate(*args, progress=progress, **options)

    monkeypatch.setattr(trials, "run_trial", held)
    tab("Collection").get_by_role("button", name="Train a model").click()
    train = page.locator("#train-tab")
    start = train.get_by_role("button", name="Train", exact=True)
    expect(train.get_by_role("button", name="Thorough")).to_contain_text(re.compile(r"about \d"))
    expect(train).to_contain_text("tested on specimens that it has not seen")
    start.click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".toast")).to_have_text("Cancelled.")
    assert runs.list_runs() == ([], [])

    train.get_by_role("button", name="Quick").click()
    train.get_by_text("Every setting of quick").click()
    train.locator("[name=copies]").fill("many")
    start.click()
    expect(page.locator(".toast.bad")).to_contain_text("Cannot set copies to 'many'")
    train.locator("[name=copies]").fill("0")
    train.get_by_text("How the accuracy is measured").click()
    train.locator("[name=protocol]").select_option("split-file")
    (tmp_path / "splits.csv").write_text("file,label,split1\nlost.png,oak,test\n")
    train.locator("input[data-upload=upload_splits]").set_input_files(tmp_path / "splits.csv")
    expect(train.locator("[name=splits]")).to_have_value(re.compile("splits.csv"))
    start.click()
    expect(page.get_by_text("splits.csv names images that are missing")).to_be_visible()
    train.locator("[name=protocol]").select_option("random-halves")
    expect(train).to_contain_text("windows of one leaf fall on both sides")
    train.locator("[name=rounds]").fill("1")
    start.click()
    expect(page.locator(".job")).to_contain_text("Held by the test")

    page.reload()
    expect(page.locator(".job")).to_contain_text("Held by the test")
    expect(train.get_by_role("button", name="Training…")).to_be_disabled()
    expect(train.get_by_role("button", name="Quick")).to_have_attribute("aria-pressed", "true")
    expect(train).to_contain_text("Recipe quick (copies=0) on Synthetic demo")
    go_on.set()
    expect(page.locator("#results-tab .headline")).to_be_visible()
    assert state.run.recipe.title == "quick (copies=0)"
    assert state.evaluation.protocol.startswith("Random halves")
    assert len(state.evaluation.round_accuracies) == 1


def test_one_specimen_a_species_trains_untested_and_hostile_names_stay_text(
    page, tab, state, tmp_path
):
    names = ["<img src=x onerror=alert(1)>", "![](http://leaves.invalid/a)", "$x^$ ${1+1} {{2}}"]
    folder = tmp_path / "it's & {{that}}"
    folder.mkdir()
    for number in range(3):
        draw_window(2 * number, 0, 0).save(folder / f"{number}.png")
    rows = [f"{number}.png,{name}" for number, name in enumerate(names)]
    (tmp_path / "names.csv").write_text("\n".join(["file,label", *rows]))
    state.open(folder, SILENT, sheet=tmp_path / "names.csv")
    expect(tab("Collection").locator(".species-list b")).to_have_text(sorted(names))

    train = tab("Train")
    expect(train).to_contain_text("its accuracy cannot be measured")
    train.get_by_role("button", name="Quick").click()
    train.get_by_text("Every setting of quick").click()
    train.locator("[name=copies]").fill("3")
    train.locator("[name=width]").fill("112")
    train.locator("[name=covariance_depths]").fill("")
    train.get_by_label("Features + NFT + SVM").check()
    train.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator(".masthead")).to_contain_text(f"Model: {folder.name}, quick")
    assert state.run.accuracy is None
    assert state.run.recipe.transform == "nft"
    assert [source.size for source in state.model.describer.sources] == [(112, 112)]

    classify = tab("Classify")
    image = {"name": f"{names[0]}.png", "mimeType": "image/png"}
    image["buffer"] = (folder / "0.png").read_bytes()
    classify.locator("input[multiple]").set_input_files(image)
    expect(classify.locator(".evidence")).to_be_visible()
    expect(classify.locator(".verdict")).to_contain_text(image["name"])
    expect(classify.locator(".verdict")).to_contain_text("uncalibrated")
    assert sorted(classify.locator(".candidate b").all_inner_texts()) == sorted(names)
    expect(page.locator("img[src=x], [onerror]")).to_have_count(0)


def test_a_column_is_held_out_and_a_deleted_autoencoder_is_forgotten(
    page, tab, state, three_species, tmp_path
):
    names = {"parallela": "Poa annua", "pilosa": "Salix alba L.", "punctata": "Salix caprea"}
    rows = [
        f"{s.name},{names[s.label]},{'Kew' if at % 18 < 9 else 'Lund'}"
        for at, s in enumerate(three_species.samples)
    ]
    (tmp_path / "sites.csv").write_text("\n".join(["file,label,site", *rows]))
    state.open(three_species.root, SILENT, sheet=tmp_path / "sites.csv")
    saved = autoencoders.SavedAutoencoder("Veins")
    autoencoders.record_autoencoder(saved, untrained_autoencoder(True, 0, 0))
    train = tab("Train")
    train.get_by_text("Methods from the papers").click()
    train.locator("[name=saved]").select_option(saved.id)
    expect(train).to_contain_text("with a saved autoencoder")
    autoencoders.delete_autoencoder(saved.id)
    state.changed()
    expect(train).not_to_contain_text("with a saved autoencoder")

    train.get_by_role("button", name="Quick").click()
    train.locator("[name=protocol]").select_option("Holding out each site")
    expect(train).to_contain_text("Recipe quick; tested by holding out each site")
    train.get_by_role("button", name="Train", exact=True).click()
    results = page.locator("#results-tab")
    expect(results.locator(".by-column tbody td:first-child")).to_have_text(["Kew", "Lund"])
    expect(results.locator(".headline")).to_contain_text("Each site held out")

    results.get_by_role("button", name="By genus").click()
    expect(results.locator(".truths span")).to_have_text(["Poa", "Salix"])
    expect(results.locator(".likeness .chart")).not_to_contain_text("caprea")
    with page.expect_download() as download:
        results.get_by_role("button", name="NEWICK").click()
    assert set(re.findall("'(.+?)'", download.value.path().read_text())) == {"Poa", "Salix"}
