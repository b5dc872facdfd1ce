"""The `facegrid` program. It imports one command's module and nothing else, so that it starts at once."""

import gc
import io
import os
import sys
from collections.abc import Iterator
from importlib import import_module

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
        "galleries": "List galleries and their people, or remove either.",
    },
    "Scans": {
        "inspect": "Show the pose, landmarks and quality of scans, and draw each stage.",
        "export": "Write landmarks, registered scans, fitted meshes, images or templates.",
        "manifest": "List a folder's scans with what their names say, as a manifest to edit.",
        "annotate": "Check and correct landmarks in a browser, worst scan first.",
        "face-model": "Learn the face model and the landmark models from your own scans.",
    },
    "Jobs": {
        "submit": "Upload what the store lacks, queue a job for the cluster, and print its id.",
        "jobs": "List the jobs.",
        "status": "Show how far a job has come.",
        "watch": "Follow a job to its end.",
        "cancel": "Stop a job. What it has computed is kept.",
        "resume": "Carry on with a job that was cancelled, was interrupted or failed.",
        "results": "Print a finished job's rates, and write its report.",
    },
    "Cluster": {
        "init": "Write a cluster's addresses and new secrets to .env.",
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
_ON_A_FEW_SCANS = ("compare", "enrol", "identify", "verify")


def main() -> None:
    """Exit with 0 when the work finished, 2 for bad usage or input, 130 after Ctrl-C and 1 otherwise."""
    for stream, errors in (sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it could not hold the tables or every name
            stream.reconfigure(encoding="utf-8", errors=errors)
    debug = "--debug" in sys.argv
    sys.argv[1:] = arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    name = arguments[0] if arguments else "--help"
    if name in ("--help", "-h"):
        print(_overview())
    elif name == "--version":
        from importlib.metadata import version

        print(f"facegrid {version('facegrid')}")
    else:
        try:
            _run(name, arguments[1:])
        except KeyboardInterrupt:
            sys.exit(130)
        except Exception as error:
            if debug:
                raise
            sys.exit(_explain(error))


def _overview() -> str:
    lines = ["Usage: facegrid COMMAND [OPTIONS]", "", "3D face recognition and its evaluation."]
    for heading, commands in COMMANDS.items():
        lines += ["", f"{heading}:", *(f"  {name:<12}{summary}" for name, summary in commands.items())]
    lines += [
        "",
        "`facegrid COMMAND --help` lists a command's options. --debug shows tracebacks, --version the version.",
    ]
    return "\n".join(lines)


def _run(name: str, arguments: list[str]) -> None:
    words = [argument for argument in arguments if argument != "--json"]
    if name == "status" and len(words) == 1 and not words[0].startswith("-"):  # scripts poll this
        from orchestrator.commands.plain_status import show_status
        from workers.settings import Settings

        show_status(words[0], Settings.load(), as_json=words != arguments)
        return
    if name in _ON_A_FEW_SCANS:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # threads only slow one face's small products
        gc.set_threshold(100_000)  # most of the time goes on loading numba and the kernels
    gc.disable()  # imports leave no garbage to look for
    import typer

    from facegrid.errors import InputError

    known = [command for commands in COMMANDS.values() for command in commands]
    if name not in known:
        from difflib import get_close_matches

        guess = "".join(f" Did you mean `{match}`?" for match in get_close_matches(name, known, 1))
        raise InputError(f"there is no command {name!r}.{guess} `facegrid --help` lists them.")
    identifier = name.replace("-", "_")
    command = getattr(import_module(f"orchestrator.commands.{identifier}"), identifier)
    gc.freeze()
    gc.enable()
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name, no_args_is_help=True)
    else:
        app.callback()(lambda: None)  # keeps a lone command a subcommand
        app.command(name)(command)
    # Left to read sys.argv itself, Typer expands wildcards on Windows, whose shells do not.
    typer.main.get_command(app).main(prog_name="facegrid", help_option_names=["-h", "--help"])


def _explain(error: Exception) -> int:
    from facegrid.errors import InputError
    from storage.errors import StoreError
    from workers.errors import JobError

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
    """For errors whose usual cause lies outside the command."""
    from storage.errors import UnreachableError
    from workers.errors import BrokerError
    from workers.settings import ENV_FILE, environment

    if type(error) in (BrokerError, UnreachableError) and "FACEGRID_BROKER" in environment().keys() - os.environ.keys():
        yield (
            f"The {ENV_FILE} in this folder names a cluster. Start that (`make cluster` does, on its head node), "
            "or run the command in another folder to do without it."
        )
    if isinstance(error, PermissionError) and sys.platform == "win32":
        yield "If another program has the file open, close it there."
