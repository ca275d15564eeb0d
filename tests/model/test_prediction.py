import pytest

from texture_app.model.prediction import Prediction

OAKS = Prediction(
    {"Quercus robur L.": 0.5, "quercus_petraea": 0.45, "Acer rubrum": 0.045, "c01": 0.005}
)


def test_a_genus_is_given_only_where_it_is_sure_and_the_species_is_not():
    assert OAKS.row()["sure_genus"] == "Quercus"
    sure = Prediction({"Quercus robur": 0.9, "Quercus petraea": 0.1})
    split = Prediction({"Quercus robur": 0.6, "Acer rubrum": 0.4})
    refused = Prediction(OAKS.probabilities, novelty=1)
    assert [one.sure_genus for one in (sure, split, refused)] == [None] * 3


def test_a_limit_shares_the_probability_among_the_listed_and_tells_what_it_hid():
    limited = OAKS.limited_to({"quercus_petraea", "Acer rubrum"})
    assert (limited.label, limited.confidence) == ("quercus_petraea", pytest.approx(0.45 / 0.495))
    assert "more like Quercus robur L." in limited.notes[0]


def test_a_limit_gives_no_name_to_a_leaf_that_is_unlike_all_of_the_listed():
    limited = OAKS.limited_to({"c01"})
    assert (limited.label, limited.nearest) == (None, "c01")
