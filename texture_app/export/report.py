"""An evaluation as one HTML file that needs nothing beside it."""

import platform
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from importlib import metadata, resources
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import StrictUndefined, Template

from texture_app import __version__
from texture_app.data.arguments import checked_path
from texture_app.data.columns import find_column
from texture_app.data.naming import percent
from texture_app.evaluation import likeness, verdicts
from texture_app.evaluation.breakdown import useful_ranks, usual_columns
from texture_app.evaluation.confusions import confused_pairs
from texture_app.evaluation.provenance import inputs_digest
from texture_app.export.evaluation_files import figures_of
from texture_app.export.methods import methods_paragraph, tally_remarks
from texture_app.export.references import references
from texture_app.export.repeating import as_text, repeat_command, used_settings
from texture_app.recipes import SETTINGS
from texture_app.storage import atomic_write

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

_LIBRARIES = ("torch", "openvino", "timm", "scikit-learn", "numpy", "scipy", "pillow")


def library_versions() -> dict[str, str]:
    versions = {"texture-app": __version__}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions | {"python": platform.python_version(), "system": platform.platform()}


def write_report(
    path: Path | str,
    evaluation: "Evaluation",
    *,
    title: str = "Leaf texture classification",
    curve: verdicts.Curve = (),
    with_unlabelled: verdicts.Curve = (),
    versions: Mapping[str, str] | None = None,
    columns: Sequence[str] = (),
) -> None:
    """Write an evaluation as one HTML file that needs nothing beside it.

    Args:
        path: The file to write.
        evaluation: What `evaluate` gave.
        title: The report's heading.
        curve: A learning curve to include, as pairs of specimens a species and accuracy.
        with_unlabelled: Its second line, on which the other specimens train without their labels.
        versions: Of the libraries that made the evaluation, if not those installed now.
        columns: To break the accuracy down by, besides those of few values.
    """
    from texture_app.plots.curves import learning_figure
    from texture_app.plots.figures import inline_svg

    figures = figures_of(evaluation)
    if curve:
        figures["learning"] = learning_figure(curve, evaluation.synthetic, with_unlabelled)
    versions = versions or library_versions()
    methods = methods_paragraph(evaluation, versions.get("texture-app", __version__))
    asked = (find_column(evaluation.samples, column) for column in columns)
    left_out = defaultdict(list)
    for skipped in evaluation.provenance.left_out:
        left_out[skipped.reason].append(skipped.file)
    source = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    html = Template(source, autoescape=True, undefined=StrictUndefined).render(
        title=title,
        today=date.today(),
        evaluation=evaluation,
        version=__version__,
        methods=methods,
        references=references(methods),
        remarks=tally_remarks(evaluation),
        left_out=left_out,
        columns=dict.fromkeys([*usual_columns(evaluation), *asked]),
        ranks={
            rank: evaluation.at_rank(rank)
            for rank in useful_ranks(evaluation)
            if evaluation.rank == "species"
        },
        likeness=likeness.METHOD,
        command=repeat_command(evaluation),
        digest=inputs_digest(evaluation.samples),
        pairs=confused_pairs(evaluation),
        figures={name: inline_svg(figure) for name, figure in figures.items()},
        curve=curve,
        with_unlabelled=with_unlabelled,
        verdicts=verdicts,
        settings={key: as_text(value) for key, value in used_settings(evaluation).items()},
        meanings=SETTINGS,
        versions=versions,
        percent=percent,
    )
    with atomic_write(checked_path(path, "the path of a report")) as scratch:
        scratch.write_text(html, "utf-8")
