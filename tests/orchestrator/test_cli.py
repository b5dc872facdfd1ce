import subprocess
import sys

import pytest

from orchestrator.cli import COMMANDS, main
from tests.cluster.harness import free_port


def modules_after(lab, *arguments):
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import orchestrator.cli as c; c.main()"
    command = [sys.executable, "-c", script, *arguments]
    return set(subprocess.run(command, env=lab.env, cwd=lab.folder, capture_output=True, text=True).stdout.split())


def test_quick_commands_import_nothing_heavy(lab):
    heavy = {"numpy", "celery", "redis", "typer"}
    assert heavy & modules_after(lab, "--help") == heavy & modules_after(lab, "status", "none") == {"typer"}


def test_a_shell_can_complete_commands_and_options(lab):
    def completions(words):
        asked = {"_FACEGRID_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return lab.run(**asked).stdout.split()

    assert completions("facegrid eva") == ["evaluate"]
    assert completions("facegrid evaluate --save") == ["--save-scores"]


@pytest.mark.parametrize("name", [name for commands in COMMANDS.values() for name in commands])
def test_every_command_has_help(name, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["facegrid", name, "--help"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0
    assert f"Usage: facegrid {name}" in capsys.readouterr().out


@pytest.mark.parametrize("command", [["evaluate"], ["galleries", "move"]])
def test_help_groups_many_options_and_shows_no_value_after_a_switch(command, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["facegrid", *command, "--help"])
    with pytest.raises(SystemExit):
        main()
    printed = capsys.readouterr().out
    assert "Where the work is done" in printed
    (line,) = [line for line in printed.splitlines() if "Print JSON." in line]
    assert "bool" not in line


def test_bad_usage_exits_with_2_and_only_debug_shows_a_traceback(lab):
    assert "Did you mean 'evaluate'" in lab.run("evalute", code=2).stderr
    assert "has no job '../x'" in lab.run("status", "../x", code=2).stderr
    assert "FACEGRID_BROKER" in lab.run("worker", code=2).stderr
    cause = "" if sys.platform == "win32" else "File exists"  # Windows words it in the user's language
    assert f"manifest.csv: {cause}" in lab.run("inspect", "a.ply", "--out", "scans/manifest.csv", code=2).stderr
    debugged = lab.start("status", "none", "--debug")
    debugged.wait()
    assert "Traceback" in debugged.log.read_text()


def test_tables_can_be_redirected_whatever_the_locale(lab):
    (lab.folder / "scores.txt").write_text("1 0.9\n1 0.6\n-1 0.7\n-1 0.1\n")
    lab.env["PYTHONIOENCODING"] = "ascii"
    assert "†" in lab.run("metrics", "scores.txt").stdout
    assert "İnan.txt" in lab.run("metrics", "İnan.txt", code=2).stderr


def test_a_stopped_cluster_is_traced_to_the_env_file(lab):
    lab.run("init", FACEGRID_REDIS_PORT=str(free_port()), FACEGRID_S3_PORT=str(free_port()))
    assert "The .env in this folder names a cluster" in lab.evaluate(code=1).stderr


def test_init_says_when_it_has_nothing_to_write_and_refuses_a_file_that_is_not_utf8(lab):
    lab.run("init")
    assert "already in" in lab.run("init").stdout
    (lab.folder / ".env").write_text("FACEGRID_BIND=127.0.0.1", encoding="utf-16")
    assert "is not UTF-8 text" in lab.run("init", code=2).stderr
