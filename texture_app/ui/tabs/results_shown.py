"""The evaluation that the panels of the Results tab show."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.evaluation.breakdown import Rank, higher_taxa, useful_ranks
from texture_app.ui.state import State
from texture_app.workspace.runs import Run

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

_LOCATED: WeakKeyDictionary["Evaluation", tuple[Collection | None, "Evaluation"]] = (
    WeakKeyDictionary()
)


def shown(state: State, rank: Rank = "species") -> "Evaluation | None":
    """A rank that was chosen for another run, and does not suit this one, is passed over."""
    if not (stored := state.evaluation):
        return None
    evaluation = _located(state, stored)
    if rank == "species" or rank not in useful_ranks(evaluation):
        return evaluation
    return _at_rank(evaluation, rank, *higher_taxa(evaluation.samples, rank).items())


def chosen(state: State, rank: Rank = "species") -> tuple[Run, "Evaluation"]:
    run, evaluation = state.run, shown(state, rank)
    if not (run and evaluation):
        raise UserError("There are no results yet. Train a model first.")
    return run, evaluation


def file_name(run: Run, evaluation: "Evaluation", subject: str) -> str:
    return f"{run.name} {subject}" + f" by {evaluation.rank}" * (evaluation.rank != "species")


def _located(state: State, stored: "Evaluation") -> "Evaluation":
    """With the paths and columns that its images have now: a folder moves, and a sheet is added."""
    collection, known = state.collection, _LOCATED.get(stored)
    if not known or known[0] is not collection:
        pairs = ((sample, state.present(sample)) for sample in stored.samples)
        samples = (
            replace(s, path=now.path, columns={**s.columns, **now.columns}) for s, now in pairs
        )
        known = _LOCATED[stored] = collection, replace(stored, samples=tuple(samples)).with_notes()
    return known[1]


@lru_cache(maxsize=2)
def _at_rank(evaluation: "Evaluation", rank: Rank, *taxa: tuple[str, str]) -> "Evaluation":
    """`taxa` is for the cache, as another checklist gives other families."""
    return evaluation.at_rank(rank)
