"""The demo's training, until it calls `train_and_use` itself."""

from texture_app.data.samples import Collection
from texture_app.progress import Progress
from texture_app.recipes import Recipe
from texture_app.ui.state import State
from texture_app.ui.tabs.train import train_and_use
from texture_app.workspace import training


class Training:
    def __init__(self, collection: Collection, recipe: Recipe) -> None:
        self.training = training.Training(collection, recipe)

    def run(self, state: State, progress: Progress) -> str:
        return train_and_use(state, self.training, progress)
