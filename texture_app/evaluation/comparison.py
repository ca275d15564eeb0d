"""Several recipes, or a sweep of settings, on the same splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

from texture_app.data.naming import counted
from texture_app.errors import UserError
from texture_app.evaluation.metrics import Estimate, paired_difference
from texture_app.recipes import Recipe

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation


@dataclass(frozen=True)
class Variant:
    title: str
    recipe: Recipe
    swept: Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class Comparison:
    variants: tuple[Variant, ...]
    evaluations: tuple["Evaluation", ...]

    def __repr__(self) -> str:
        best = max(self.rows(), key=lambda row: row["accuracy"])
        leader = f"{best['variant']} leads at {best['accuracy']:.1%}"
        return f"<Comparison of {len(self.variants)} variants: {leader}>"

    @property
    def differences(self) -> list[Estimate]:
        """Each variant's accuracy less the first's."""
        first = self.evaluations[0]
        return [
            paired_difference(
                e.accuracy.value - first.accuracy.value, e.correct, first.correct, e.groups
            )
            for e in self.evaluations
        ]

    def rows(self) -> list[dict[str, Any]]:
        triples = zip(self.variants, self.evaluations, self.differences, strict=True)
        return [
            {
                "variant": variant.title,
                **variant.swept,
                "accuracy": evaluation.accuracy.value,
                "accuracy_low": evaluation.accuracy.low,
                "accuracy_high": evaluation.accuracy.high,
                "difference": difference.value,
                "difference_low": difference.low,
                "difference_high": difference.high,
                "seconds": round(evaluation.seconds, 1),
                "backbone": " + ".join(
                    filter(None, (variant.recipe.backbone, variant.recipe.second_backbone))
                ),
                "protocol": evaluation.protocol,
                "rounds": len(evaluation.round_accuracies),
                "notes": " ".join(evaluation.notes),
            }
            for variant, evaluation, difference in triples
        ]


def conditions(rows: Sequence[Mapping[str, Any]]) -> str:
    """How `Comparison.rows()` were measured. Those that format 1 stored do not say."""
    if "protocol" not in rows[0]:
        return ""
    networks = dict.fromkeys(row["backbone"] for row in rows if row["backbone"])
    title = "Backbones" if len(networks) > 1 else "Backbone"
    how = f"{rows[0]['protocol']}, {counted(rows[0]['rounds'], 'round')}."
    return how + f" {title}: {', '.join(networks)}." * bool(networks)


def variants_of(recipes: Sequence[Recipe], sweep: Mapping[str, Sequence[Any]]) -> list[Variant]:
    """Every recipe with every combination of the swept values."""
    names_differ = len({recipe.name for recipe in recipes}) == len(recipes)
    variants = []
    for recipe, values in product(recipes, product(*sweep.values())):
        changed = recipe.changed(**dict(zip(sweep, values, strict=True)))
        swept = {key: getattr(changed, key) for key in sweep}
        name = recipe.name if names_differ else recipe.title
        title = ", ".join([name, *(f"{key}={value}" for key, value in swept.items())])
        variants.append(Variant(title, changed, swept))
    if len(variants) < 2:
        raise UserError("There is nothing to compare. Give two recipes or values, or more.")
    return variants
