import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from texture_app.data.naming import clean_name
from texture_app.data.patterns import read_name
from texture_app.errors import UserError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
words = st.text("abcXYZçãéü葉019", min_size=1, max_size=8)


@seeded
@given(st.text())
def test_clean_names_are_stable_and_blind_to_form(text):
    clean = clean_name(text)
    assert clean_name(clean) == clean == clean.strip()
    assert clean_name(f" {unicodedata.normalize('NFD', text)}\u00a0") == clean


@seeded
@given(words, words, words, st.sampled_from("_-. +("), st.sampled_from(["NFC", "NFD"]))
def test_a_pattern_recovers_the_parts_of_a_name(species, specimen, rest, mark, form):
    name = unicodedata.normalize(form, f"box/{mark.join([species, specimen, rest])}.TIF")
    reading = read_name(name, mark.join(["{species}", "{specimen}", "*"]))
    assert reading == (species, f"{species}_{specimen}")


@pytest.mark.parametrize(
    ("pattern", "name", "species", "specimen"),
    [
        ("{species}_{specimen}", "oak_7.png", "oak", "oak_7"),
        ("{species}_{specimen}.png", "oak_7.PNG", "oak", "oak_7"),
        ("{Species}\\*_{specimen}", "2024/oak/scan_7.png", "oak", "oak_7"),
        ("l{species}nr*", "l12nr001.tif", "12", None),
        ("{species}_{specimen}_*", "oak.png", None, None),
        ("", "c01_001_a_w01.png", "c01", "c01_001"),
    ],
)
def test_patterns(pattern, name, species, specimen):
    assert read_name(name, pattern) == (species, specimen)


@pytest.mark.parametrize(
    "pattern", ["*", "{genus}_*", "{species", "{species}_{species}", "{species}{specimen}"]
)
def test_a_bad_pattern_gets_an_example(pattern):
    with pytest.raises(UserError, match=r"as in \{species\}_\{specimen\}_\*"):
        read_name("oak_1.png", pattern)
