"""facegrid experiments"""

from typing import Annotated

import typer

from orchestrator.experiments import experiment_file, shipped_experiments


def experiments(
    name: Annotated[str | None, typer.Argument(help="Print this experiment's job file.")] = None,
) -> None:
    """List the thesis's experiments. `facegrid evaluate DATABASE --experiment NAME --out DIR` runs one."""
    if name:
        print(experiment_file(name.removesuffix(".toml")).read_text("utf-8"), end="")
        return
    for experiment, path in shipped_experiments().items():
        first_comment = path.read_text("utf-8").splitlines()[0]
        print(f"{experiment:<14}{first_comment.removeprefix('# ')}")
