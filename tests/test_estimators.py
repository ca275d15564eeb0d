import pickle
import shutil

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

import texture_app as ta
from texture_app.labels.editing import rename_species

SMALL = {"width": 112, "copies": 0}


@pytest.fixture(scope="module")
def data(three_species):
    samples = three_species.samples[::2]
    return [np.array([getattr(s, key) for s in samples]) for key in ("path", "label", "specimen")]


@pytest.fixture(scope="module")
def fitted(data):
    paths, labels, groups = data
    codes = {"parallela": 10, "pilosa": 2, "punctata": -7}  # in another order as text
    return ta.TextureClassifier("quick", SMALL).fit(paths, [codes[x] for x in labels], groups)


def test_cross_validation_and_grid_search_by_specimen(data):
    paths, labels, groups = data
    classifier, folds = ta.TextureClassifier("quick", SMALL), GroupKFold(2)
    assert cross_val_score(classifier, paths, labels, groups=groups, cv=folds).min() > 0.9
    grid = {"settings": [SMALL, SMALL | {"ridge": 1.0}]}
    search = GridSearchCV(classifier, grid, cv=folds, error_score="raise")
    assert search.fit(list(paths), labels, groups=groups).best_score_ > 0.9
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(paths)


def test_paths_images_and_arrays_get_the_same_answer(fitted, data):
    paths = data[0][::9]
    images = [Image.open(path) for path in paths]
    expected = fitted.predict_proba(paths)
    for given in (images, np.stack(images), np.stack(images) / 255, paths[:, None]):
        np.testing.assert_allclose(fitted.predict_proba(given), expected, atol=0.01)
    assert fitted.predict(images).tolist() == [10, 2, -7]
    assert pickle.loads(pickle.dumps(fitted)).predict(paths).tolist() == [10, 2, -7]
    blank = np.full((128, 128, 3), 255, np.uint8)
    assert fitted.is_unknown([images[0], blank]).tolist() == [False, True]


def test_the_encoder_feeds_a_pipeline_and_fits_nothing_on_new_images(data):
    paths, labels, _ = data
    pipeline = make_pipeline(ta.TextureEncoder("quick", SMALL), RidgeClassifier())
    assert pipeline.fit(paths[::2], labels[::2]).score(paths[1::2], labels[1::2]) > 0.9
    together, alone = pipeline[0].transform(paths[:3]), pipeline[0].transform(paths[:1])
    np.testing.assert_allclose(together[:1], alone, atol=0.01)
    assert len(pipeline[0].get_feature_names_out()) == alone.shape[1]


def test_a_dark_deep_scan_is_read_on_its_scanners_scale(tmp_path):
    rng, paths = np.random.default_rng(0), [tmp_path / f"{at}.png" for at in range(4)]
    for path, brightest in zip(paths, (4000, 4000, 4000, 900), strict=True):
        Image.fromarray(rng.integers(0, brightest, (64, 64), np.uint16)).save(path)
    encoder = ta.TextureEncoder("quick", SMALL).fit(paths)
    in_folder = ta.embed(tmp_path, ta.make_recipe("quick", SMALL))
    np.testing.assert_allclose(encoder.transform(paths[3:]), in_folder[3:], atol=0.01)
    classifier = ta.TextureClassifier("quick", SMALL).fit(paths, list("aabb"))
    learnt = {key for key, _, _ in classifier.model_.detector.references}
    assert learnt == {sample.key for sample in ta.open_collection(tmp_path).samples}


def test_stored_labels_are_not_read(three_species, tmp_path):
    collection = ta.open_collection(shutil.copytree(three_species.root, tmp_path / "scans"))
    rename_species(collection, "pilosa", "stored")
    paths = [sample.path for sample in collection.samples[:36:9]]
    classifier = ta.TextureClassifier("quick", SMALL).fit(paths, list("aabb"))
    assert classifier.model_.classes == ("a", "b")


def test_classify_and_embed_take_images_arrays_names_and_paths(light_model, data, tmp_path):
    image = Image.open(data[0][0])
    turned = image.rotate(90)
    turned.getexif()[0x0112] = 6
    answers = list(ta.classify(light_model, data[0][0], image, [np.asarray(image), turned]))
    assert [a.file for a in answers[1:]] == ["image 2", "image 3", "image 4"]
    assert {a.label for a in answers} == {"parallela"}
    assert np.ptp([a.confidence for a in answers]) < 0.005
    light_model.save(tmp_path / "model")
    by_path, by_image = ta.embed(data[0][:1], tmp_path / "model"), ta.embed(image, light_model)
    np.testing.assert_allclose(by_path, by_image, atol=0.01)
    assert len(ta.embed(data[0][:3], "quick")) == 3


@pytest.mark.parametrize(
    "call",
    [
        lambda model: list(ta.classify(model, 3)),
        lambda model: list(ta.classify(model, np.zeros((3, 64, 64)))),
        lambda model: list(ta.classify(model, np.full((64, 64, 3), 200.0))),
        lambda model: ta.classify(3, "scan.png"),
        lambda model: ta.train([1, 2]),
        lambda model: ta.embed("folder", 3),
        lambda model: ta.make_recipe(3),
        lambda model: ta.TextureEncoder().fit([None]),
    ],
)
def test_a_wrong_type_is_named_as_one(call, light_model):
    with pytest.raises(TypeError, match=r"^Expected .* but got the type"):
        call(light_model)


def test_reprs_are_a_line(light_model, three_species):
    answer = next(ta.classify(light_model, three_species.samples[0].path))
    assert repr(light_model) == "<TextureModel default: 3 classes from 54 images>"
    assert repr(three_species).endswith("54 images, 3 classes, 18 specimens>")
    assert len(repr(answer)) < 200 and "parallela, " in repr(answer)


def test_thorough_reads_with_both_of_its_networks(three_species):
    learnt, new = three_species.samples[::9], three_species.samples[4::18]
    classifier = ta.TextureClassifier("thorough", {"width": 112, "copies": 2})
    classifier.fit([s.path for s in learnt], [s.label for s in learnt])
    assert classifier.predict([s.path for s in new]).tolist() == [s.label for s in new]
    networks = {source.backbone for source in classifier.model_.describer.sources}
    assert networks == {"vit_base_patch14_dinov2.lvd142m", "resnet50.a1_in1k"}
