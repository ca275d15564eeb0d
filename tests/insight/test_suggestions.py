import shutil

import pytest
from PIL import Image

from texture_app import api
from texture_app.data.demo import draw_window
from texture_app.data.images import probe
from texture_app.insight.explanation import explain
from texture_app.insight.suggestions import Suggester
from texture_app.insight.suspects import find_suspects


@pytest.fixture(scope="module")
def kernel(three_species):
    return api.image_kernel(three_species)


def species_of(specimen):
    return specimen.split("/")[0]


def test_with_no_labels_the_first_offers_are_varied(kernel):
    queue = Suggester(kernel).suggest([None] * len(kernel.samples)).queue
    assert len(queue) == 18
    assert len({species_of(offer.specimen) for offer in queue[:3]}) == 3


def test_an_unseen_species_comes_first_and_the_others_are_named(kernel):
    named = {f"{name}/leaf {leaf}" for name in ("pilosa", "punctata") for leaf in (1, 2, 3)}
    labels = [s.label if s.specimen in named else None for s in kernel.samples]
    queue = Suggester(kernel).suggest(labels).queue
    assert species_of(queue[0].specimen) == "parallela"
    for offer in queue:
        if species_of(offer.specimen) == "parallela":
            assert offer.unfamiliar
        else:
            assert offer.names[0][0] == species_of(offer.specimen)


def test_groups_of_look_alikes_hold_one_species(kernel):
    suggester = Suggester(kernel)
    groups = suggester.groups_of(suggester.names)
    assert len(groups) >= 3
    assert all(len(set(map(species_of, group))) == 1 for group in groups)


def test_a_wrong_label_is_the_only_suspect(kernel):
    labels = ["pilosa" if s.specimen == "punctata/leaf 2" else s.label for s in kernel.samples]
    (suspect,) = find_suspects(kernel, labels)
    assert (suspect.samples[0].specimen, suspect.suggested) == ("punctata/leaf 2", "punctata")


def test_copies_are_found_and_those_under_another_name_come_first(three_species, tmp_path):
    folder = shutil.copytree(three_species.root, tmp_path / "scans")
    shutil.copy(folder / "pilosa/leaf 1/window 1.png", folder / "pilosa/leaf 2/copy.png")
    with Image.open(folder / "parallela/leaf 1/window 1.png") as image:
        image.save(folder / "punctata/leaf 1/saved again.jpg", quality=90)
    first, second = api.suspects(folder)
    assert first.reason.startswith("Nearly identical")
    assert {first.samples[0].label, first.suggested} == {"parallela", "punctata"}
    assert second.reason.startswith("Identical")


def test_evidence_follows_the_halves_of_an_image(light_model, tmp_path):
    image = draw_window(2, 20, 0)
    image.paste(draw_window(5, 20, 0).crop((64, 0, 128, 128)), (64, 0))
    image.save(tmp_path / "halves.png")
    evidence = explain(light_model, probe(tmp_path / "halves.png", "halves.png")[0]).evidence
    assert evidence["pilosa"][:, :3].mean() > 0 > evidence["pilosa"][:, 5:].mean()
    assert evidence["punctata"][:, :3].mean() < 0 < evidence["punctata"][:, 5:].mean()


def test_references_come_from_other_specimens_of_their_class(light_model, three_species):
    sample = three_species.samples[0]
    for label, references in explain(light_model, sample).references.items():
        specimens = [reference.name.rsplit("/", 1)[0] for reference in references]
        assert len(set(specimens)) == 4
        assert sample.specimen not in specimens
        assert set(map(species_of, specimens)) == {label}
