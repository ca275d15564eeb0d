from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from texture_app.errors import UserError
from texture_app.evaluation.comparison import Comparison, Variant
from texture_app.evaluation.likeness import Likeness
from texture_app.evaluation.metrics import Estimate
from texture_app.export.methods import methods_paragraph
from texture_app.export.references import references
from texture_app.export.repeating import used_settings
from texture_app.export.report import write_report
from texture_app.features.sources import scaled_sizes
from texture_app.plots import colouring
from texture_app.plots.classes import classes_figure
from texture_app.plots.comparison import comparison_figure
from texture_app.plots.confusion import confusion_figure
from texture_app.plots.figures import save_figure
from texture_app.plots.likeness import likeness_figure
from texture_app.plots.map import map_figure
from texture_app.plots.marks import cell_text
from texture_app.recipes import RECIPES

HOSTILE = ("$x^$", "<img src=x onerror=f()>", "![](http://a.invalid)", "_ipê")
COUNTS = [[5, 1, 0, 0], [0, 6, 0, 0], [0, 2, 4, 0], [0, 0, 0, 7]]


def texts_of(figure, folder):
    svg = ElementTree.parse(save_figure(figure, folder / "figure.svg"))
    return ["".join(text.itertext()) for text in svg.iterfind(".//{*}text")]


def compared(evaluation):
    variants = tuple(Variant(name, evaluation.recipe, {}) for name in evaluation.classes)
    return comparison_figure(Comparison(variants, (evaluation,) * len(variants)))


def mapped(evaluation):
    marks = colouring.by_name([sample.label for sample in evaluation.samples], "Unlabelled")
    return map_figure(evaluation.log_probabilities[:, :2], marks, "UMAP", evaluation.synthetic)


def likened(evaluation):
    distances = 1 - np.eye(len(evaluation.classes))
    return likeness_figure(Likeness(evaluation.classes, distances), evaluation.synthetic)


@pytest.mark.parametrize("draw", [confusion_figure, classes_figure, likened])
def test_saved_figures_cut_no_name(draw, evaluation_of, tmp_path):
    names = (
        "Handroanthus chrysotrichus (Mart. ex DC.) Mattos",
        "Handroanthus albus (Cham.) Mattos",
    )
    figure = draw(evaluation_of(names, [[2, 0], [0, 2]]))
    assert set(names) <= set(texts_of(figure, tmp_path))
    figure.draw_without_rendering()
    for text in figure.findobj(lambda artist: getattr(artist, "_text", "") in names):
        if text.get_visible():
            assert all(
                figure.bbox.contains(*corner) for corner in text.get_window_extent().corners()
            )


@pytest.mark.parametrize("draw", [confusion_figure, classes_figure, compared, mapped, likened])
def test_names_stay_text_in_every_figure(draw, evaluation_of, tmp_path):
    texts = texts_of(draw(evaluation_of(HOSTILE, COUNTS)), tmp_path)
    assert {*HOSTILE, "Synthetic images"} <= set(texts)


def test_a_figure_is_saved_in_the_form_of_its_suffix(evaluation_of, tmp_path):
    figure = confusion_figure(evaluation_of(HOSTILE, COUNTS))
    with Image.open(save_figure(figure, tmp_path / "matrix.PNG")) as image:
        assert (image.format, round(image.info["dpi"][0])) == ("PNG", 300)
    pdf = save_figure(figure, tmp_path / "matrix.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf  # journals refuse Type 3 fonts
    with pytest.raises(UserError, match=r"matrix\.bmp"):
        save_figure(figure, tmp_path / "matrix.bmp")


def test_the_matrix_has_a_row_for_each_true_class(evaluation_of):
    figure = confusion_figure(evaluation_of(("ash", "elm"), [[3, 1], [0, 4]]), percentages=True)
    cells = {text.get_position(): text.get_text() for text in figure.axes[0].texts}
    assert cells == {(0, 0): "75", (1, 0): "25", (1, 1): "100"}


def test_rounding_hides_no_mistake():
    assert [cell_text(1, share, True) for share in (0.001, 0.999, 1)] == ["<1", "99", "100"]


def test_a_hundred_species_have_a_hundred_marks():
    groups = colouring.by_name([f"c{n}" for n in range(100)], "Unlabelled").groups
    assert len({(group.colour, group.outline, group.hollow) for group in groups}) == 100


def test_a_species_has_one_mark_as_a_label_and_as_an_answer():
    labels = colouring.by_name(["ash", "elm", "oak"], "Unlabelled")
    answers = colouring.by_name(["oak", None, "alder"], "Not tested", ["ash", "elm", "oak"])
    assert [answers.groups[code].name for code in answers.codes] == ["oak", "Not tested", "alder"]
    assert answers.groups[answers.codes[0]] == labels.groups[2]


@pytest.mark.parametrize(
    ("colour", "values", "first", "last"),
    [
        (colouring.by_column, [str(n) for n in range(1, 21)], "1 to 4", "17 to 20"),
        (colouring.by_column, ["Epson", "Canon", ""], "Epson", "Blank"),
        (colouring.by_confidence, [0.49, 0.8, 0.995], "Under 50%", "99% or more"),
        (colouring.by_mistake, [False, None, True], "Named wrongly", "Named right"),
    ],
)
def test_each_point_gets_its_own_entry_of_the_legend(colour, values, first, last):
    marks = colour(values)
    assert [marks.groups[code].name for code in marks.codes[[0, -1]]] == [first, last]
    assert np.bincount(marks.codes).all()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_keeps_names_as_text(evaluation_of, tmp_path):
    evaluation = evaluation_of(HOSTILE, COUNTS)
    curve = [(2.0, Estimate(0.6, 0.5, 0.7)), (4.0, Estimate(0.88, 0.8, 0.95))]
    title = "</title><script>f()</script>"
    write_report(
        tmp_path / "r.html", evaluation, title=title, curve=curve, versions={"timm": "0.7"}
    )
    page = Page(tmp_path / "r.html")
    assert not {"img", "script", "link"} & set(page.tags)
    assert (page.tags.count("svg"), page.tags.count("image")) == (4, len(HOSTILE))
    assert all(address.startswith(("#", "data:")) for address in page.addresses)
    for words in (*HOSTILE, title, "88.0%", "25 synthetic images", "seed 41", "timm0.7", "Yes:"):
        assert words in page.text


def test_the_report_outlives_the_images(evaluation_of, tmp_path):
    evaluation = evaluation_of(("ash", "elm"), [[2, 0], [0, 2]])
    for sample in evaluation.samples:
        sample.path.unlink()
    write_report(tmp_path / "r.html", evaluation)
    page = Page(tmp_path / "r.html")
    assert f"numpy{np.__version__}" in page.text and "image" not in page.tags


@pytest.mark.parametrize("name", RECIPES)
def test_the_methods_name_what_the_recipe_uses_and_nothing_else(name, evaluation_of):
    recipe = RECIPES[name]
    methods = methods_paragraph(evaluation_of(("ash", "elm"), [[2, 0], [0, 2]], name), "1.0")
    assert all(net in methods for net in (recipe.backbone, recipe.second_backbone) if net)
    assert ("U-Net" in methods) == (recipe.autoencoder != "none")
    assert ("NFT" in methods) == (recipe.transform == "nft")
    assert ("covariances" in methods) == bool(recipe.covariance_depths)
    cited = " ".join(references(methods))
    assert "deep filter banks" in cited and "discriminative neural networks" in cited
    assert ("DINOv2" in cited) == ("dinov2" in str(recipe.backbone))


def test_the_methods_give_only_the_scales_that_ran(evaluation_of):
    evaluation = evaluation_of(("ash", "elm"), [[2, 0], [0, 2]], "nft")
    samples = tuple(replace(sample, size=(128, 128)) for sample in evaluation.samples)
    methods = methods_paragraph(replace(evaluation, samples=samples), "1.0")
    assert "s = -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5 " in methods
    assert len(scaled_sizes((128, 128), np.arange(-3, 2, 0.5))) == 8


@pytest.mark.parametrize(
    ("name", "used", "idle"),
    [
        ("quick", "ridge covariance_channels copies", "gaussians c steps block cut_out unlabelled"),
        ("nft", "c block smallest_scale global_root", "ridge reduction second_depths copies"),
        ("autoencoder", "steps gaussians", "backbone width shape global_vector"),
    ],
)
def test_only_the_settings_that_counted_are_listed(name, used, idle, evaluation_of):
    settings = used_settings(evaluation_of(("ash", "elm"), [[2, 0], [0, 2]], name))
    assert set(used.split()) <= set(settings) and set(idle.split()).isdisjoint(settings)
