import pytest

from texture_app.labels.spelling import spelling_variants


@pytest.mark.parametrize(
    "names",
    [
        ("Quercus robur", "Quercus robor"),
        ("Quercus robur", "Qeurcus robur"),
        ("Quercus robur", "Quercus_robur"),
        ("Quercus robur", "Quercusrobur"),
        ("Quercus robur", "Q. robur"),
        ("Quercus robur", "Quercus robur L."),
        ("Picea abies", "Picea abies (L.) H.Karst."),
        ("Ipê-roxo", "ipe roxo"),
        ("Pinus sylvestris", "Pinus silvestris"),
        ("c01", "c1"),
    ],
)
def test_one_name_spelt_twice_is_pointed_out(names):
    assert spelling_variants(names) == [names]


def test_different_species_and_codes_are_not():
    names = (
        *("c01", "c02", "c11", "c1 1", "T01", "Species A", "Species B", "oak", "elm", "ash", "asp"),
        *(
            "Quercus robur",
            "Quercus rubra",
            "Morus alba",
            "Salix alba",
            "Abies alba",
            "?",
            "!",
            "Morus alba?",
        ),
        *("Miconia sp. 1", "Miconia sp. 2", "Pinus nigra Arnold", "Pinus nigra Arnold var. alta"),
    )
    assert spelling_variants(names) == []
