from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from texture_app.data.collection import read_collection
from texture_app.data.samples import Collection, Sample, Split
from texture_app.data.splits import group_ids, make_splits, read_split_file
from texture_app.errors import UserError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)
shapes = st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=8), min_size=2, max_size=5)


def sample(digest, specimen, label="oak"):
    return Sample(Path(digest), digest, digest, specimen, (8, 8), label)


def collection_of(shape):
    """`shape[c][s]` is the number of images of specimen s of class c."""
    samples = [
        sample(f"{c}-{s}-{image}", f"{c}-{s}", str(c))
        for c, specimens in enumerate(shape)
        for s, images in enumerate(specimens)
        for image in range(images)
    ]
    return Collection(Path(), tuple(samples))


def test_groups_join_specimens_copies_and_windows_transitively():
    window = replace(sample("b", "leaf 3"), box=(0, 0, 4, 4))
    samples = [sample("a", "1"), sample("z", "9"), sample("b", "2"), sample("a", "2"), window]
    assert group_ids(samples).tolist() == [0, 1, 0, 0, 0]
    assert group_ids([]).tolist() == []


def test_a_copy_with_other_tags_is_in_its_originals_group():
    pairs = [("a", "same"), ("b", "other"), ("c", "same")]
    samples = [replace(sample(name, name), pixels=pixels) for name, pixels in pairs]
    assert group_ids(samples).tolist() == [0, 1, 0]


def test_one_picture_saved_in_two_formats_is_one_group():
    names = ["oak/a.tif", "oak/b.tif", "oak/a.jpg", "ash/a.jpg"]
    assert group_ids([sample(name, name, name[:3]) for name in names]).tolist() == [0, 1, 0, 2]


@seeded
@given(shapes.filter(lambda shape: max(map(len, shape)) > 1), st.integers(0, 99))
def test_folds_test_each_image_once_and_always_train_every_class(shape, seed):
    collection = collection_of(shape)
    samples, splits = collection.samples, make_splits(collection, "grouped-5-fold", seed=seed)
    testable = [at for at, s in enumerate(samples) if len(shape[int(s.label)]) > 1]
    assert sorted(at for split in splits for at in split.test) == testable
    assert len(splits) == min(5, len({samples[at].specimen for at in testable}))
    for split in splits:
        assert sorted(split.train + split.test) == list(range(len(samples)))
        assert {samples[at].label for at in split.train} == set(collection.classes)
    assert splits == make_splits(collection, "grouped-5-fold", seed=seed)


@seeded
@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(0, 20), st.integers(0, 3)), min_size=12),
    st.sampled_from(["grouped-5-fold", "specimen-halves"]),
)
def test_no_specimen_or_copy_is_ever_on_both_sides(rows, protocol):
    samples = tuple(sample(*map(str, row)) for row in rows)
    try:
        splits = make_splits(Collection(Path(), samples), protocol)
    except UserError:
        return
    for split in splits:
        for link in ("specimen", "digest"):
            train = {getattr(samples[at], link) for at in split.train}
            assert train.isdisjoint(getattr(samples[at], link) for at in split.test)
        assert len({samples[at].label for at in split.train}) > 1


@pytest.mark.parametrize(
    ("protocol", "rounds", "tested"),
    [("grouped-5-fold", 5, 6), ("specimen-halves", 10, 15), ("random-halves", 10, 15)],
)
def test_splits_are_stratified_and_seeded(protocol, rounds, tested):
    collection = collection_of([[3] * 10] * 4)
    splits = make_splits(collection, protocol)
    assert len(set(splits)) == rounds
    for split in splits:
        assert list(Counter(collection.samples[at].label for at in split.test).values()) == (
            [tested] * 4
        )
    assert make_splits(collection, protocol, rounds=2) == splits[:2]
    assert make_splits(collection, protocol, seed=1) != splits


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ([[3], [3]], {}, "second specimen"),
        ([[3, 3]], {}, "two classes"),
        ([[1, 1]] * 2, {"rounds": 0}, "one or more"),
        ([[1, 1]] * 2, {"protocol": "halves"}, "Choose from grouped-5-fold"),
        ([[1, 1]] * 2, {"protocol": "kth-1-train"}, "sample_a"),
        ([[1, 1]] * 2, {"protocol": "dtd"}, "labels folder"),
    ],
)
def test_impossible_splits_are_explained(shape, options, cause):
    with pytest.raises(UserError, match=cause):
        make_splits(collection_of(shape), **options)


def test_kth_both_ways(make_folder):
    names = [f"{c}/sample_{s}/1.png" for c in ("cork", "wool") for s in "abcd"]
    collection = read_collection(make_folder(*names))
    pairs = [(0, 4), (1, 5), (2, 6), (3, 7)]
    assert [split.test for split in make_splits(collection, "kth-3-train")] == pairs
    assert [split.train for split in make_splits(collection, "kth-1-train")] == pairs


@pytest.mark.parametrize("opened", ["", "dtd", "dtd/images"])
def test_dtd_trains_on_its_train_and_validation_lists(make_folder, opened):
    root = make_folder(*(f"dtd/images/{c}/{c}_{n}.jpg" for c in ("dotted", "woven") for n in "012"))
    (root / "dtd/labels").mkdir()
    for number, order in ((1, "012"), (2, "120")):
        for side, n in zip(("train", "val", "test"), order, strict=True):
            listing = f"dotted/dotted_{n}.jpg\nwoven/woven_{n}.jpg\n"
            (root / f"dtd/labels/{side}{number}.txt").write_text(listing)
    collection = read_collection(root / opened)
    assert collection.classes == {"dotted": 3, "woven": 3}
    assert make_splits(collection, "dtd") == [
        Split((0, 1, 3, 4), (2, 5)),
        Split((1, 2, 4, 5), (0, 3)),
    ]


SPLIT_FILE = """file,label,split1,split2
c02_001_a_w01.png,elm,train,train
c01_001_a_w02.png,oak,TEST,train
c01_001_a_w01.png,oak,train,test
"""


@pytest.fixture
def read(make_folder, tmp_path):
    names = ["c01_001_a_w01.png", "c01_001_a_w02.png", "c01_002_a_w01.png", "c02_001_a_w01.png"]
    collection = read_collection(make_folder(*names))

    def read(text, rounds=None):
        (tmp_path / "splits.csv").write_text(text)
        return read_split_file(collection, tmp_path / "splits.csv", rounds)

    return read


def test_a_split_file_names_the_images_and_their_labels(read):
    collection, splits = read(SPLIT_FILE)
    assert [(s.label, s.specimen) for s in collection.samples] == [
        ("oak", "c01_001"),
        ("oak", "c01_001"),
        ("elm", "c02_001"),
    ]
    assert splits == [Split((0, 2), (1,)), Split((1, 2), (0,))]
    assert read(SPLIT_FILE, rounds=1)[1] == splits[:1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("TEST", "tset", "Row 3 .* 'tset' under split1"),
        ("TEST", "train", "tests no image"),
        ("c02_001", "c09_001", "missing or unreadable .* c09_001"),
        ("elm,train", "elm,test", "fewer than two classes"),
        ("elm", "", "Row 2 .* no label"),
        ("split", "round", "no splits"),
        ("c01_001_a_w02", "c01_001_a_w01", "Rows 3 and 4"),
    ],
)
def test_a_faulty_split_file_is_refused(read, old, new, cause):
    with pytest.raises(UserError, match=cause):
        read(SPLIT_FILE.replace(old, new))


def test_a_split_files_specimen_numbers_may_start_again(read):
    collection, _ = read(
        "file,label,specimen,split1\nc01_001_a_w01.png,oak,1,train\n"
        "c01_002_a_w01.png,oak,2,test\nc02_001_a_w01.png,elm,1,train"
    )
    assert list(collection.specimens) == ["oak/1", "oak/2", "elm/1"]
