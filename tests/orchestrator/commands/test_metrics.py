"""`facegrid metrics` and `facegrid report`."""

import csv
import json
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from facegrid.evaluation import evaluate_matrix
from facegrid.evaluation.files.writing import ExportFormat
from orchestrator.cli import main
from orchestrator.commands.metrics import metrics
from tests.facegrid.evaluation.people import people


@pytest.fixture
def facegrid(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(command, code=0):
        monkeypatch.setattr("sys.argv", ["facegrid", *command.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        output = capsys.readouterr()
        assert ended.value.code == code, output.err
        return output.err if code else output.out

    return run


@pytest.fixture
def scored(tmp_path):
    """A database with two other systems' scores.npz, and the results that the better one must get."""
    columns, vectors = people(30)
    (tmp_path / "range").mkdir()
    for path in columns["path"]:
        (tmp_path / path).touch()
    with (tmp_path / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    for name, part in ("good", vectors), ("poor", vectors[:, :6]):
        np.savez(tmp_path / f"{name}.npz", scores=part @ part.T, queries=columns["path"], targets=columns["path"])
    return evaluate_matrix(vectors @ vectors.T, columns)


def test_lists_of_distances_with_a_failure(facegrid, tmp_path):
    (tmp_path / "g.txt").write_text("1\n2\n6\nnan\n")
    (tmp_path / "i.txt").write_text("5\n7\n8\n9\n")
    command = "metrics --genuine g.txt --impostor i.txt --distance --far 0.25 --threshold 5.5"
    result = json.loads(facegrid(f"{command} --json"))
    assert (result["verification_rate"]["0.001"], result["verification_rate"]["0.25"]) == (0.5, 0.75)
    assert (result["at_threshold"]["far"], result["at_threshold"]["frr"]) == (0.25, 0.5)
    assert json.loads(facegrid(f"{command} --json --skip-nan"))["verification_rate"]["0.25"] == 1
    assert "75.00%†" in facegrid(command)


def test_a_matrix_is_evaluated_under_its_databases_protocols(facegrid, scored):
    result = json.loads(facegrid("metrics good.npz --database manifest.csv --json"))
    assert result["verification_rate"] == scored["all-vs-all"]["verification_rate"]
    assert result["protocols"]["earliest-gallery"]["cmc"] == scored["earliest-gallery"]["cmc"]


@pytest.mark.parametrize(("sign", "warned"), [(1, False), (-1, True)])
def test_distances_that_are_taken_for_similarities_get_a_warning(scored, tmp_path, capsys, sign, warned):
    saved = dict(np.load(tmp_path / "good.npz"))
    np.savez(tmp_path / "signed.npz", **saved | {"scores": sign * saved["scores"]})
    metrics(tmp_path / "signed.npz", database=tmp_path / "manifest.csv", protocols=["roc3"], as_json=True)
    assert ("add --distance" in capsys.readouterr().err) == warned


def test_one_protocol_is_exported_and_its_mask_serves_as_a_protocol(facegrid, scored):
    facegrid("metrics good.npz --database manifest.csv --protocol roc3 --out roc3 --export bee --export 4col")
    for source in "roc3/scores.mtx", "roc3/scores-4col.txt", "good.npz --database . --protocol roc3/scores.mask":
        assert (
            json.loads(facegrid(f"metrics {source} --json"))["verification_rate"] == scored["roc3"]["verification_rate"]
        )


def test_finished_evaluations_are_compared(facegrid, scored, tmp_path):
    for name in "good", "poor":
        facegrid(f"metrics {name}.npz --database manifest.csv --protocol all-vs-all --out {name}")
    assert "They differ" in facegrid("report poor good --out both")
    (test,) = json.loads((tmp_path / "both/metrics.json").read_text())["comparisons"]["all-vs-all"]
    assert (test["better"], test["worse"]) == ("good", "poor")
    (tmp_path / "poor/failures.csv").touch()
    assert "would be overwritten" in facegrid("report good --out poor", code=2)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("metrics", "either a score file"),
        ("metrics missing.txt", "no such file"),
        ("metrics good.npz --by session", "--database"),
        ("metrics good.npz --database manifest.csv --mask roc3.mask", "give the mask as --protocol"),
        ("metrics good.npz --far 5", "between 0 and 1"),
        ("evaluate . --far 2 --out results --store store", "such as 0.001 for 0.1%, not 2"),
        ("metrics good.npz --export bee", "needs --out"),
        ("report range", "has no metrics.json"),
        ("report range .", "--out"),
    ],
)
def test_bad_usage(facegrid, scored, command, message):
    assert message in facegrid(command, code=2)


def test_folders_of_one_name_are_told_apart_by_their_parents(facegrid, scored, tmp_path):
    for name in "a", "b":
        facegrid(f"metrics good.npz --database manifest.csv --protocol all-vs-all --out {name}/out")
    facegrid("report a/out b/out --out both")
    methods = json.loads((tmp_path / "both/metrics.json").read_text())["methods"]
    assert list(methods) == [f"{Path(name, 'out')}: good" for name in "ab"]


def test_columns_are_stated_and_what_was_assumed_is_reported(facegrid, tmp_path):
    (tmp_path / "s.csv").write_text("wer;wen;Abstand;Alter\na;a;1,5;0,5\na;b;7,5;0,5\nb;b;8,5;0,5\nb;a;9,5;0,5\n")
    assert "--score-column" in facegrid("metrics s.csv", code=2)
    flags = "--score-column Abstand --subject-columns wer,2 --distance --threshold 2 --json --out out"
    result = json.loads(facegrid(f"metrics s.csv {flags}"))
    assert (result["auc"], result["at_threshold"]["frr"]) == (0.75, 0.5)
    assert "are read as decimal commas" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_matrix_in_text_goes_with_a_database_too(facegrid, scored, tmp_path):
    saved = np.load(tmp_path / "good.npz")
    rows = [[path, *scores] for path, scores in zip(saved["queries"], saved["scores"].tolist(), strict=True)]
    with (tmp_path / "good.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["", *saved["targets"]], *rows])
    result = json.loads(facegrid("metrics good.csv --database manifest.csv --protocol roc3 --json"))
    assert result["verification_rate"] == scored["roc3"]["verification_rate"]


def test_frgcs_masks_end_in_mtx(facegrid, scored, tmp_path):
    facegrid("metrics good.npz --database manifest.csv --protocol roc3 --out roc3 --export bee")
    (tmp_path / "roc3/scores.mask").rename(tmp_path / "roc3/maskIII.mtx")
    result = json.loads(facegrid("metrics good.npz --database manifest.csv --protocol roc3/maskIII.mtx --json"))
    assert result["protocols"]["maskIII"]["verification_rate"] == scored["roc3"]["verification_rate"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_an_export_moves_an_earlier_one_aside_with_its_report(facegrid, scored, tmp_path):
    out, every_format = tmp_path / "out", " ".join(f"--export {name}" for name in get_args(ExportFormat))
    for _ in range(2):
        facegrid(f"metrics good.npz --database manifest.csv --protocol all-vs-all --out out {every_format}")
    assert not (out / "earlier").exists()
    first = contents(out)
    facegrid("metrics poor.npz --database manifest.csv --protocol all-vs-all --out out --export lists")
    assert contents(out / "earlier/1") == first
    assert set(contents(out)) == {"genuine.txt", "impostor.txt", "metrics.json", "details.json", "report.html"}


def test_an_export_keeps_a_users_file_and_a_refused_one_changes_nothing(facegrid, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "genuine.txt").write_text("mine")
    (tmp_path / "a.txt").write_text("0.9\n0.8\n")
    (tmp_path / "b.txt").write_text("0.1\n0.2\n")
    facegrid("metrics --genuine a.txt --impostor b.txt --out out --export lists")
    assert contents(out / "earlier/1") == {"genuine.txt": b"mine"}
    before = contents(out)
    facegrid("metrics --genuine b.txt --impostor a.txt --out out --export lists --export 4col", code=2)
    assert contents(out) == before
    facegrid("metrics --genuine out/impostor.txt --impostor out/genuine.txt --out out")
    assert contents(out)["genuine.txt"] == before["genuine.txt"]
    assert '"auc": 0.0,' in (out / "metrics.json").read_text()
