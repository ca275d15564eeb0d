"""The list of past runs, at the foot of the Results tab."""

from typing import Any

from texture_app.data.naming import clean_name
from texture_app.errors import UserError
from texture_app.labels import editing
from texture_app.ui.panel import Panel, Reply, action
from texture_app.workspace import runs


class PastRuns(Panel):
    template = "results_runs.html"
    script = "results_runs.js"

    def view(self, renaming: str = "") -> dict[str, Any]:
        found, faults = runs.list_runs()
        return {"runs": found, "faults": faults, "renaming": renaming}

    @action
    def reopen(self, run: str) -> Reply:
        chosen = runs.load_run(run)
        self.state.use(chosen)
        return Reply(toast=f"{chosen.name} is now the model in use.", params={"cell": None})

    @action
    def rename(self, run: str, name: str) -> Reply:
        if not 0 < len(name := clean_name(name)) <= editing.LONGEST_NAME:
            raise UserError(
                f"A run's name has 1 to {editing.LONGEST_NAME} characters. Type another."
            )
        self.state.update_run(run, name=name)
        return Reply(params={"renaming": None})

    @action
    def delete(self, run: str) -> None:
        self.state.jobs.cancel_for(run)
        runs.delete_run(run)
        if self.state.run and self.state.run.id == run:
            self.state.use(next(iter(runs.list_runs()[0]), None))
