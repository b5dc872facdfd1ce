"""The `facegrid` program. It imports the module of only one command, so that it starts quickly."""

import io
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Annotated, Any

import typer

from facegrid.errors import InputError
from orchestrator.printing import make_output_safe
from storage.errors import StoreError, UnreachableError
from workers.errors import BrokerError, JobError
from workers.settings import ENV_FILE, environment

# A command is the function or Typer group of its name in orchestrator/commands/<name>.py, with "_" for "-".
COMMANDS = {
    "Evaluate": {
        "demo": "Simulate a small database and evaluate it.",
        "evaluate": "Measure recognition rates on a database, and write a report.",
        "experiments": "List the thesis's experiments, or print one's job file.",
        "metrics": "Evaluate a score file from any system.",
        "report": "Compare finished evaluations, or export their plots and tables.",
    },
    "Recognise": {
        "compare": "Say whether two scans show the same person.",
        "train": "Make a model and its thresholds from your own scans, as one file.",
        "enrol": "Add a person's scans to a gallery, or everybody in a database.",
        "identify": "Say who of a gallery's people a scan shows, if anybody.",
        "verify": "Say whether a scan shows one enrolled person.",
        "galleries": "List, remove, export or import galleries, or move one to a new model.",
    },
    "Scans": {
        "inspect": "Show the pose, landmarks and quality of scans, and draw each stage.",
        "export": "Write landmarks, registered scans, fitted meshes, images or templates.",
        "manifest": "List a folder's scans with what their names say, as a manifest to edit.",
        "audit": "Find wrong labels, people with two names, and scans that are there twice.",
        "group": "Sort scans that have no labels into people.",
        "annotate": "Check and correct landmarks in a browser, worst scan first.",
        "face-model": "Learn the face model and the landmark models from your own scans.",
    },
    "Jobs": {
        "submit": "Upload what the store lacks, queue a job for the cluster, and print its id.",
        "jobs": "List the jobs.",
        "status": "Show how far a job has come.",
        "watch": "Follow a job to its end.",
        "cancel": "Stop a job. What it has computed is kept.",
        "resume": "Continue a job that was cancelled, was interrupted or failed.",
        "results": "Print a finished job's rates, and write its report.",
    },
    "Cluster": {
        "init": "Write a cluster's settings, secrets and certificates.",
        "scheduler": "Drive the submitted jobs.",
        "worker": "Run tasks.",
        "flower": "Serve the Flower dashboard.",
        "doctor": "Check the broker, the store and the workers, and say what to fix.",
    },
    "Stored data": {
        "databases": "Add, list or remove databases that are stored under a name.",
        "store": "Show what the store holds, or prune it.",
        "forget": "Erase a person's scans and everything computed from them.",
    },
}
# The heading in a command's help for each group of options, by the names of their parameters.
_OPTION_GROUPS = {
    "Choosing the scans": "train probes labels pattern landmarks",
    "Reading the scans": "unit scale up forward intrinsics pixel_size depth_step",
    "Reading the scores": (
        "genuine impostor layout score_column label_column genuine_label subject_columns decimal_comma distance "
        "skip_nan mask"
    ),
    "Methods": (
        "method methods model embeddings set changes experiment folds fold_scans region_study hold_out simulated"
    ),
    "Measuring": "protocols far by normalise fuse save_scores",
    "Where the work is done": "store broker in_place concurrency",
}
_MOST_UNGROUPED = 8  # options


def main() -> None:
    """Run the program. It exits with 0 when the work finished, 2 for bad input, 130 after Ctrl-C and 1 otherwise."""
    for stream, errors in (sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper):  # a redirected stream's own encoding may lack characters that we print
            stream.reconfigure(encoding="utf-8", errors=errors)
    if not {"--help", "-h"} & set(sys.argv):  # help keeps its colours, and shows no name from a file
        make_output_safe()
    debug = "--debug" in sys.argv
    sys.argv[1:] = [argument for argument in sys.argv[1:] if argument != "--debug"] or ["--help"]
    try:
        # Left to read sys.argv itself, Typer expands wildcards on Windows, whose shells do not.
        _program(sys.argv[1:2]).main(prog_name="facegrid", help_option_names=["-h", "--help"])
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if debug:
            raise
        sys.exit(_explain(error))


def _program(wanted: list[str]) -> Any:
    """Build the command line. Only the `wanted` commands are imported, unless a shell is asking for completions."""
    is_completing = "_FACEGRID_COMPLETE" in os.environ
    app = typer.Typer(rich_markup_mode="markdown", pretty_exceptions_enable=False)
    app.callback()(_facegrid)
    for heading, commands in COMMANDS.items():
        for name, summary in commands.items():
            command = _load(name) if name in wanted or is_completing else lambda: None
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, no_args_is_help=True, short_help=summary, rich_help_panel=heading)
            else:
                app.command(name, short_help=summary, rich_help_panel=heading)(command)
    program: Any = typer.main.get_command(app)
    _tidy_help(program)
    return program


def _load(name: str) -> Any:
    identifier = name.replace("-", "_")
    return getattr(import_module(f"orchestrator.commands.{identifier}"), identifier)


def _tidy_help(command: Any) -> None:
    """Group the options of a command that has many, and show no value after a switch. Do the same for subcommands."""
    headings = {name: heading for heading, names in _OPTION_GROUPS.items() for name in names.split()}
    for parameter in command.params:
        if len(command.params) > _MOST_UNGROUPED:
            parameter.rich_help_panel = headings.get(parameter.name)
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""  # Typer would show "<bool>", as if the switch took a value
    for subcommand in getattr(command, "commands", {}).values():
        _tidy_help(subcommand)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"facegrid {version('facegrid')}")
        raise typer.Exit


def _facegrid(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback with an error.")] = False,
) -> None:
    """3D face recognition and its evaluation. `facegrid COMMAND --help` lists a command's options."""


def _explain(error: Exception) -> int:
    """Print an error without a traceback, and return the exit code for it."""
    if isinstance(error, OSError) and error.filename:
        text = f"{error.filename2 or error.filename}: {error.strerror}"
    elif isinstance(error, InputError | StoreError | JobError | OSError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error} (--debug shows where)"
    print(f"Error: {text}", *_advice(error), sep="\n", file=sys.stderr)
    file_for_folder = FileExistsError | NotADirectoryError | IsADirectoryError  # or the reverse
    return 2 if isinstance(error, InputError | file_for_folder) else 1


def _advice(error: Exception) -> Iterator[str]:
    """Yield advice on the errors whose usual cause lies outside the command."""
    is_no_answer = type(error) in (BrokerError, UnreachableError)  # not BrokerRefusedError, which is an answer
    if is_no_answer and "FACEGRID_BROKER" in environment() and "FACEGRID_BROKER" not in os.environ:
        yield (
            f"The {ENV_FILE} in this folder names a cluster. Start that (`make cluster` does, on its head node), "
            "or run the command in another folder to do without it."
        )
    if isinstance(error, PermissionError) and sys.platform == "win32":
        yield "If another program has the file open, close it there."
