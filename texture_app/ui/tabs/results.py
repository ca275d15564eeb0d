"""The Results tab: how well the chosen run did, and the images behind each number."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from texture_app.data.samples import Collection, Sample
from texture_app.errors import UserError
from texture_app.evaluation import confusions, verdicts
from texture_app.evaluation.breakdown import Rank, useful_ranks
from texture_app.export import evaluation_tables as tables
from texture_app.export.methods import tally_remarks
from texture_app.plots.marks import cell_strength, cell_text, short_names
from texture_app.progress import Progress
from texture_app.ui.downloads import Form, saved
from texture_app.ui.files import export_path
from texture_app.ui.panel import Panel, Reply, action, query
from texture_app.ui.relabel import Relabelling
from texture_app.ui.rendering import paged
from texture_app.ui.state import State
from texture_app.ui.tabs.results_findings import Columns, SpeciesLikeness
from texture_app.ui.tabs.results_runs import PastRuns
from texture_app.ui.tabs.results_shown import chosen, file_name, shown
from texture_app.ui.tabs.results_testing import ModelTest
from texture_app.workspace import runs

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

MANY_CLASSES = 25  # more than these do not fit beside the images
PAGE = 20
CARDS_AT_FIRST = 24


class Headline(Panel):
    template = "results_headline.html"

    def view(self, rank: Rank = "species") -> dict[str, Any]:
        if not (evaluation := shown(self.state, rank)):
            return {"evaluation": None}
        specimens = {sample.specimen for sample in evaluation.samples}
        ranks = useful_ranks(chosen(self.state)[1])
        return {
            "evaluation": evaluation,
            "refusals": verdicts.on_refusals(evaluation),
            "remarks": tally_remarks(evaluation),
            "grouped": len(specimens) < len(evaluation.samples),
            "ranks": {one: f"By {one}" for one in ("species", *ranks)} if ranks else None,
        }

    @query
    def report(self, rank: Rank) -> Reply:
        from texture_app.export.report import write_report

        run, evaluation = chosen(self.state, rank)
        path = export_path(f"{file_name(run, evaluation, 'report')}.html")
        if self.state.outdated and not run.tested_on:
            evaluation = evaluation.with_notes(
                "The images or labels have changed since this model was trained."
            )
        curve = run.curve if evaluation.rank == "species" else ()
        write_report(
            path,
            evaluation,
            title=run.name,
            curve=curve,
            with_unlabelled=run.curve_with_unlabelled,
            versions=run.versions,
        )
        return Reply(download=path)

    @query
    def answers(self, rank: Rank) -> Reply:
        run, evaluation = chosen(self.state, rank)
        name = file_name(run, evaluation, "answers")
        return saved(name, "csv", lambda: tables.answer_rows(evaluation))


class Matrix(Relabelling):
    template = "results_matrix.html"
    script = "results.js"
    how = "Corrected from the confusion matrix"

    def view(
        self,
        cell: tuple[str, str] | None = None,
        page: int = 0,
        percentages: bool = False,
        together: bool | None = None,
        whole: bool = False,
        rank: Rank = "species",
    ) -> dict[str, Any]:
        if not (evaluation := shown(self.state, rank)):
            return {"evaluation": None}
        many = len(evaluation.classes) > MANY_CLASSES
        together = many if together is None else together
        order = confusions.class_order(evaluation.confusion, together)
        counts = evaluation.confusion[np.ix_(order, order)]
        shares = confusions.row_shares(counts)
        pairs = confusions.confused_pairs(evaluation)
        if not (cell and set(cell) <= set(evaluation.classes)):
            cell = (
                (pairs[0].truth, pairs[0].answer)
                if pairs
                else (evaluation.classes[evaluation.truth[0]],) * 2
            )
        names = [evaluation.classes[at] for at in order]
        return {
            "evaluation": evaluation,
            "names": names,
            "short": short_names(names, 23),
            "cells": [
                {
                    "row": row,
                    "column": column,
                    "count": counts[row, column],
                    "share": shares[row, column],
                    "strength": cell_strength(shares[row, column]),
                    "text": cell_text(counts[row, column], shares[row, column], percentages),
                }
                for row, column in np.argwhere(counts).tolist()
            ],
            "pairs": pairs,
            "many": many,
            "whole": whole and many,
            "percentages": percentages,
            "together": together,
            **self._inside(evaluation, *cell, page),
        }

    def _inside(
        self, evaluation: "Evaluation", truth: str, answer: str, page: int
    ) -> dict[str, Any]:
        state = self.state
        images = list(confusions.images_answered(evaluation, truth, answer).items())
        part = paged(images, page, PAGE)
        tiles = [(state.present(sample), sure) for sample, sure in part.items]
        is_open = state.collection and any(state.find(sample.key) for sample, _ in tiles)
        return {
            "truth": truth,
            "answer": answer,
            "total": len(images),
            "specimens": len({sample.specimen for sample, _ in images}),
            "shown": tiles,
            "page": part,
            "typical": {name: _typical(state, evaluation, name, 5) for name in (truth, answer)},
            "control": self.relabel_control() if is_open and evaluation.rank == "species" else None,
        }

    @query
    def save(self, form: Form, percentages: bool, together: bool, rank: Rank) -> Reply:
        from texture_app.plots.confusion import confusion_figure

        run, evaluation = chosen(self.state, rank)
        return saved(
            file_name(run, evaluation, "confusion matrix"),
            form,
            lambda: tables.confusion_rows(evaluation, percentages, together),
            lambda: confusion_figure(evaluation, percentages, together),
        )


class Cards(Panel):
    template = "results_cards.html"

    def view(
        self,
        by: Literal["f1", "recall", "precision", "name"] = "f1",
        every: bool = False,
        rank: Rank = "species",
    ) -> dict[str, Any]:
        if not (evaluation := shown(self.state, rank)):
            return {"cards": None}
        rows = evaluation.by_class
        if by != "name":
            rows = sorted(rows, key=lambda row: (not row.tested, getattr(row, by) or 0))
        first = rows if every else rows[:CARDS_AT_FIRST]
        cards = [(row, _typical(self.state, evaluation, row.label, 1)) for row in first]
        return {"cards": cards, "by": by, "total": len(rows), "rank": evaluation.rank}

    @query
    def save(self, form: Form, rank: Rank) -> Reply:
        from texture_app.plots.classes import classes_figure

        run, evaluation = chosen(self.state, rank)
        return saved(
            file_name(run, evaluation, "species"),
            form,
            lambda: tables.class_rows(evaluation),
            lambda: classes_figure(evaluation),
        )


class Curves(Panel):
    template = "results_curves.html"

    def view(self) -> dict[str, Any]:
        if not ((run := self.state.run) and (evaluation := self.state.evaluation)):
            return {"charts": None}
        return {
            "charts": _charts(evaluation, run.curve, run.curve_with_unlabelled),
            "verdicts": verdicts,
        }

    @action
    def measure(self) -> None:
        state, (run, evaluation) = self.state, chosen(self.state)

        def work(progress: Progress) -> str:
            from texture_app import api

            images = Collection(Path(run.folder or ""), evaluation.samples, synthetic=run.synthetic)
            given = runs.autoencoder_of(run)
            points = api.learning_curve(images, run.recipe, autoencoder=given, progress=progress)
            curve = tuple((point.specimens, point.accuracy) for point in points)
            helped = tuple((p.specimens, p.with_unlabelled) for p in points if p.with_unlabelled)
            state.update_run(run.id, curve=curve, curve_with_unlabelled=helped)
            return f"The learning curve of {run.name} is ready."

        state.jobs.start("curve", "Measuring the learning curve", work, "results", run.id)

    @query
    def save_reliability(self, form: Form) -> Reply:
        from texture_app.plots.curves import reliability_figure

        run, evaluation = chosen(self.state)
        return saved(
            f"{run.name} reliability",
            form,
            lambda: tables.reliability_rows(evaluation),
            lambda: reliability_figure(evaluation),
        )

    @query
    def save_learning(self, form: Form) -> Reply:
        from texture_app.plots.curves import learning_figure

        run, _ = chosen(self.state)
        if not run.curve:
            raise UserError("This run has no learning curve. Measure it first.")
        return saved(
            f"{run.name} learning curve",
            form,
            lambda: tables.learning_rows(run.curve, run.curve_with_unlabelled),
            lambda: learning_figure(run.curve, run.synthetic, run.curve_with_unlabelled),
        )


def _typical(state: State, evaluation: "Evaluation", label: str, most: int) -> list[Sample]:
    return [state.present(s) for s in confusions.typical_images(evaluation, label, most)]


@lru_cache(maxsize=2)
def _charts(
    evaluation: "Evaluation", curve: verdicts.Curve, with_unlabelled: verdicts.Curve
) -> dict[str, str]:
    from texture_app.plots.curves import learning_figure, reliability_figure
    from texture_app.plots.figures import inline_svg

    learning = learning_figure(curve, evaluation.synthetic, with_unlabelled) if curve else None
    return {
        "reliability": inline_svg(reliability_figure(evaluation)),
        "learning": inline_svg(learning) if learning else "",
    }


PANELS = (Headline, Columns, Matrix, Cards, Curves, SpeciesLikeness, ModelTest, PastRuns)
