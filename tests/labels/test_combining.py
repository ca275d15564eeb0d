from texture_app.labels.editing import label_specimens
from texture_app.workspace.collections import open_collection
from texture_app.workspace.combining import combined

LEFT, RIGHT = (0, 0, 8, 16), (8, 0, 16, 16)


def test_names_of_leaves_survive_joining_folders_before_they_are_cut(desk, tmp_path):
    desk.fill(tmp_path / "a", ["sheet.png"])
    desk.fill(tmp_path / "b", ["Acer rubrum/1.png", "Acer rubrum/2.png"], first_seed=5)
    cut = desk.cut(open_collection(tmp_path / "a"), "sheet.png", LEFT, RIGHT)
    label_specimens(cut, {"sheet.png leaf 1": "acer_rubrum", "sheet.png leaf 2": "Ulmus minor"})
    both = combined([open_collection(tmp_path / name) for name in "ab"])
    leaves = desk.cut(both, "1 a/sheet.png", LEFT, RIGHT).samples
    assert [leaf.label for leaf in leaves if leaf.leaf] == ["Acer rubrum", "Ulmus minor"]
