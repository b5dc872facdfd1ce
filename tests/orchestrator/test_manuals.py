"""The examples in the docs, run as they are written."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from PIL import Image

from facegrid.simulation import write_database


def examples(page, language):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run(lab, *command):
    done = subprocess.run(command, cwd=lab.folder, env=lab.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_recognition(lab):
    write_database(lab.folder / "facegrid-demo/scans", train_subjects=6, test_subjects=3, scans_each=2)
    printed = run(lab, "sh", "-ec", "".join(examples("recognition.md", "sh")))
    verdicts = ["same person", "different people", "same person", "Person 1", "nobody", "Person 1"]
    assert re.findall(r"^verdict +(.*)", printed, re.MULTILINE) == verdicts
    assert printed.count("come from simulated scans") == 5
    assert re.search(r"everybody +18 scans of 9 people.*\nstaff +1 scans", printed)
    with Image.open(lab.folder / "facegrid-demo/agreement.png") as picture:
        assert any(red > blue + 40 for _, (red, _, blue, _) in picture.getcolors(1 << 20))


def test_python(lab):
    *steps, package = examples("python.md", "python")
    (lab.folder / "scans").rename(lab.folder / "toys")
    verdict, eer, rank1, auc = run(lab, sys.executable, "-c", "".join(steps)).splitlines()
    assert (verdict.split()[0], eer, rank1) == ("True", "0.0", "1.0") and float(auc) > 0.8

    (installed := lab.folder / "site/my_faces-1.dist-info").mkdir(parents=True)
    ((group, methods),) = tomllib.loads(*examples("python.md", "toml"))["project"]["entry-points"].items()
    (installed / "METADATA").write_text("Name: my-faces\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("\n".join([f"[{group}]", *map(" = ".join, methods.items())]))
    (installed.parent / "my_faces.py").write_text(package)
    lab.env["PYTHONPATH"] += f":{installed.parent}"
    run(lab, "sh", "-ec", *examples("python.md", "sh"))
    assert "modes,count=20" in (lab.folder / "results/report.html").read_text(encoding="utf-8")


def test_networks(lab):
    write_database(lab.folder / "facegrid-demo/scans", train_subjects=10, test_subjects=5, scans_each=3)
    (export, evaluate), (train, function) = examples("networks.md", "sh"), examples("networks.md", "python")
    run(lab, "sh", "-ec", export)
    run(lab, sys.executable, "-c", train)
    run(lab, "sh", "-ec", evaluate)
    run(lab, sys.executable, "-c", function)
    first, second = (json.loads((lab.folder / out / "metrics.json").read_text()) for out in ("results", "results-2"))
    assert list(first["methods"]) == ["mosaic", "small", "fusion"] and list(second["methods"]) == ["coarse", "small"]
    assert first["methods"]["small"]["all-vs-all"]["auc"] > 0.8
    with Image.open(lab.folder / "roc.png") as picture:
        assert any(blue > red + 100 for _, (red, _, blue, _) in picture.getcolors(1 << 20))


def test_the_readmes_first_commands_run_on_the_demos_scans(lab):
    write_database(lab.folder / "facegrid-demo/scans", train_subjects=30, test_subjects=2, scans_each=2)
    lines = examples("../README.md", "sh")[0].splitlines()
    printed = run(lab, "sh", "-ec", "\n".join(line for line in lines if line.startswith("facegrid ")))
    assert "results/report.html" in printed and "same person" in printed and "findings/report.html" in printed
