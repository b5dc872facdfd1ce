import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.facebench import score
from facegrid.databases.database import Database
from facegrid.errors import InputError
from facegrid.evaluation import evaluate_matrix, evaluate_templates, experiment
from facegrid.methods.presets import preset
from facegrid.methods.subspace import Lda
from facegrid.report.export import export_tables
from facegrid.report.findings import Findings
from orchestrator.evaluation_files import write_results
from orchestrator.steps import evaluation
from orchestrator.steps.evaluation import Scoring, plan_evaluation, prepare
from orchestrator.steps.templates import StoredTemplates, TemplateBlock
from storage.folder import FolderStore
from storage.keys import digest, digest_bytes, make_key
from tasks.evaluation import VERSION
from tasks.task import Task
from tests.facegrid.evaluation.people import on_a_grid, people, unit


class InlineRunner:
    def __init__(self, store):
        self.store, self.seconds, self.computed = store, {}, {}

    def run(self, stage, tasks):
        for task in tasks:
            if len(self.store.existing(task.outputs())) < len(task.outputs()):
                Task.from_message(json.loads(json.dumps(task.to_message()))).run(self.store)
                self.computed[stage] = self.computed.get(stage, 0) + 1


def stored(store, vectors, failed=()):
    rows = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(vectors)), failed))
    quality = np.linspace(0.5, 1, len(vectors))
    blocks = []
    for part in np.array_split(rows, 4) if len(rows) else ():
        faces = {"quality": quality[part].tolist(), "doubtful": (quality[part] < 0.51).tolist()}
        blocks.append(TemplateBlock(make_key("templates", digest_bytes(vectors[part].tobytes())), part))
        store.write(blocks[-1].key, {"vector": vectors[part]}, meta={"faces": faces}, made_from=[])
    return StoredTemplates(preset("uni-rf-cf5d"), blocks, {row: f"no face, fit {row}.5 mm" for row in failed})


def run_job(folder, columns, by_method, failed=(), training=None, about=None, held_out=None, **settings):
    (store := FolderStore(folder / "store")).prepare()
    runner, test = InlineRunner(store), Database(Path(), columns)
    training_columns, training_vectors = training or (test.select(np.arange(0)).columns, None)
    outcome = plan_evaluation(
        runner,
        prepare(Scoring(**settings), test, store, folder),
        test,
        {
            name: stored(store, vectors, failed.get(name, ()) if isinstance(failed, dict) else failed)
            for name, vectors in by_method.items()
        },
        training=Database(Path(), training_columns),
        training_templates=lambda: {name: stored(store, training_vectors) for name in by_method},
        about={"job": "test", "data_digest": "0", **(about or {})},
        held_out_templates=held_out and (lambda *rows: {k: stored(store, v) for k, v in held_out(*rows).items()}),
    )
    write_results(store, json.loads(json.dumps(outcome.data)), folder / "out")
    return json.loads((folder / "out/metrics.json").read_text()), runner


def saved(folder, method):
    return np.load(folder / "out" / method / "scores.npz")["scores"]


def independent_rates(folder, columns):
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return score.rates(folder, folder / "out/m/scores.npz")


@pytest.fixture(params=["one task", "partitions"])
def either_plan(request, monkeypatch):
    monkeypatch.setattr(experiment, "TILE", 64)
    monkeypatch.setattr(evaluation, "PARTITION_SIZE", 130 if request.param == "partitions" else 8192)


@pytest.mark.parametrize("poses", [False, True])
def test_rates_equal_the_independent_scorer(tmp_path, either_plan, poses):
    columns, vectors = people(50, poses=poses)
    metrics, _ = run_job(tmp_path, columns, {"m": vectors}, failed=[4, 9, 100], save_scores=True)
    expected = independent_rates(tmp_path, columns)
    ours = metrics["methods"]["m"]
    if poses:
        found = {
            f"rank1_{angle}_{kind.replace('-', '_')}": ours[f"{kind}-{angle}"]["rank1"]
            for angle in (45, 60, 80)
            for kind in ("left-right", "frontal")
        }
    else:
        names = {"all_vs_all": "all-vs-all", "roc3": "roc3", "neutral_neutral": "neutral-vs-neutral"}
        names |= {"neutral_posed": "neutral-vs-non-neutral", "posed_posed": "non-neutral-vs-non-neutral"}
        found = {key: ours[name]["verification_rate"]["0.001"] for key, name in names.items()}
        found["all_vs_all_at_far_1e-5"] = ours["all-vs-all"]["verification_rate"]["1e-05"]
        found["rank1"] = ours["earliest-gallery"]["rank1"]
    assert {key: round(100 * rate, 2) for key, rate in found.items()} == expected
    assert np.isnan(saved(tmp_path, "m")[[4, 9, 100]]).all()
    assert metrics["failures"]["m"]["failed"] == 3


@pytest.mark.parametrize("protocols", [(), ("earliest-gallery",)])
def test_a_job_gives_the_dense_results_and_a_rerun_computes_nothing(tmp_path, either_plan, protocols):
    columns, vectors = people(60)
    vectors = on_a_grid(vectors)
    metrics, first = run_job(tmp_path, columns, {"m": vectors}, protocols=protocols)
    for name, expected in evaluate_matrix(vectors @ vectors.T, columns, protocols=protocols).items():
        result = metrics["methods"]["m"][name]
        for field in set(result) - {"intervals", "d_prime", "auc", "eer_threshold", "discard"}:
            assert result[field] == expected[field], (name, field)
        assert result.get("auc") == pytest.approx(expected.get("auc"), abs=1e-12)
    again, second = run_job(tmp_path, columns, {"m": vectors}, protocols=protocols)
    assert (again, bool(first.computed), second.computed) == (metrics, True, {})
    columns["subject"][:20] = "00001"
    assert run_job(tmp_path, columns, {"m": vectors}, protocols=protocols)[0]["methods"] != metrics["methods"]


def test_normalisation_and_fusion_learn_from_training_scans(tmp_path, either_plan):
    (columns, a), training = people(40), people(20, seed=5)
    b, cohort = np.roll(a, 1, axis=1) * 3, training[1]
    settings = {"normalise": ["z", "t", "s"], "fuse": {"a": 3, "b": 1}, "protocols": "all-vs-all", "save_scores": True}
    metrics, _ = run_job(tmp_path, columns, {"a": a, "b": b}, training=training, **settings)
    t_norm = (a @ a.T - (a @ cohort.T).mean(1, keepdims=True)) / (a @ cohort.T).std(1, keepdims=True)
    impostors = (cohort @ cohort.T)[training[0]["subject"][:, None] != training[0]["subject"]]
    fused = (0.75 * a @ a.T + 0.25 * b @ b.T - impostors.mean()) / impostors.std()
    expected = {"a+t-norm": t_norm, "a+z-norm": t_norm.T, "a+s-norm": (t_norm + t_norm.T) / 2, "fusion": fused}
    for name, scores in expected.items():
        np.testing.assert_allclose(saved(tmp_path, name), scores, atol=1e-4)
    pairs = {name: each["all-vs-all"]["impostor_pairs"] for name, each in metrics["methods"].items()}
    assert pairs["a+z-norm"] == 2 * pairs["a"] == 2 * pairs["a+s-norm"]


def test_results_change_only_with_their_version(tmp_path):
    columns, vectors = people(20)
    results = run_job(tmp_path, columns, {"m": on_a_grid(vectors)})[0]["methods"]
    rounded = json.loads(
        json.dumps(results),
        parse_float=lambda text: round(float(text), 4),
        object_hook=lambda fields: {
            k: v for k, v in fields.items() if "interval" not in k
        },  # these follow numpy's generator
    )
    assert (VERSION, digest(rounded)[:12]) == (3, "f9ed4146902b"), "raise tasks.evaluation.VERSION, then update this"


def test_the_digest_of_the_data_is_that_of_earlier_releases(tmp_path):
    columns = {
        "path": np.array([f"scan{number}.ply" for number in range(1200)]),
        "subject": np.array([f"Zoë {number // 4}" for number in range(1200)]),
    }
    vectors = unit(np.random.default_rng(0).normal(size=(1200, 8)))
    metrics, _ = run_job(tmp_path, columns, {"m": vectors}, protocols="all-vs-all")
    assert metrics["data"]["digest"] == "53b06912478457100eacf5c2cfb79961"


def test_every_scan_may_fail(tmp_path, either_plan):
    columns, vectors = people(40)
    results = run_job(tmp_path, columns, {"m": vectors}, failed=range(len(vectors)))[0]["methods"]["m"]
    assert results["all-vs-all"]["verification_rate"]["0.1"] == results["earliest-gallery"]["cmc"][-1] == 0
    assert results["all-vs-all"]["failure_to_acquire"] == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"protocols": "roc4"}, "no protocol roc4"),
        ({"protocols": "bosphorus"}, "needs the column variation"),
        ({"by": "age"}, "broken down by age"),
        ({"fuse": True}, "two or more"),
        ({"normalise": "z"}, "training scans"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, settings, message):
    columns, vectors = people(10)
    with pytest.raises(InputError, match=message):
        run_job(tmp_path, columns, {"m": vectors}, **settings)


def test_false_accepts_that_crowd_into_one_partition_are_still_exact(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "PARTITION_SIZE", 300)
    columns, vectors = people(280)
    vectors[columns["subject"] < "00050", 0] += 2  # look-alikes
    vectors, settings = on_a_grid(vectors, 256), {"protocols": "all-vs-all", "far": 0.01, "by": "expression"}
    result = run_job(tmp_path, columns, {"m": vectors}, **settings)[0]["methods"]["m"]["all-vs-all"]
    expected = evaluate_matrix(vectors @ vectors.T, columns, **settings)["all-vs-all"]
    assert result["operating_points"]["0.01"] == expected["operating_points"]["0.01"]
    assert result["breakdowns"] == expected["breakdowns"]


def test_an_earlier_jobs_scores_do_not_pass_for_a_later_ones(tmp_path):
    columns, vectors = people(12)
    run_job(tmp_path, columns, {"m": vectors}, save_scores=True)
    run_job(tmp_path, columns, {"m": vectors})
    assert [path.name for path in (tmp_path / "out/m").iterdir()] == ["scores.npz"]
    run_job(tmp_path, columns, {"m": vectors}, failed=[3])
    assert [path.name for path in (tmp_path / "out/m").iterdir()] == ["earlier-scores.npz"]


def test_a_second_job_leaves_none_of_the_first_jobs_files_in_place_and_loses_none(tmp_path):
    columns, vectors = people(12)
    out, contents = tmp_path / "out", set()
    for name, failed in [("a", []), ("b", [1]), ("b", [2]), ("b", [3])]:
        run_job(tmp_path, columns, {name: vectors}, failed, protocols="all-vs-all", save_scores=failed != [3])
        assert not (out / "faces.html").exists() and not list(out.glob("tables/old.*"))
        (out / "tables").mkdir(exist_ok=True)
        for file in "faces.html", "tables/old.csv", "tables/old.tex", "tables/mine.tex":
            (out / file).write_text(f"{file} {failed}" if "mine" not in file else "mine")
        contents |= {path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert not list(out.glob("*/scores.npz")) and (out / "tables/mine.tex").exists()
    assert contents == {path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_the_table_of_conditions_equals_the_independent_scorer(tmp_path):
    columns, vectors = people(50, poses=True)
    conditions = np.where(columns["yaw"] == "0", "gallery", np.strings.add("at", columns["yaw"]))
    columns = {name: columns[name] for name in ("path", "subject", "split")}
    columns |= {"condition": conditions, "age_group": conditions, "detail": conditions}
    order = np.argsort(conditions != "gallery", kind="stable")
    columns, vectors = {name: values[order] for name, values in columns.items()}, vectors[order]
    metrics, _ = run_job(tmp_path, columns, {"m": vectors}, failed=[4, 100], save_scores=True)
    table, everyone = metrics["conditions"]["m"]["gallery"], metrics["methods"]["m"]["all-vs-all"]
    found = table["verification_rate"] | {"mean": table["mean"], "rank1": table["rank1"]}
    found |= {"all_vs_all": everyone["verification_rate"]["0.001"], "failed": everyone["failure_to_acquire"]}
    assert {name: round(100 * rate, 2) for name, rate in found.items()} == independent_rates(tmp_path, columns)
    assert f"{table['mean']:.2%}" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_identical_files_under_two_names_tie_however_the_matcher_rounds(tmp_path, either_plan, monkeypatch):
    def rounding_by_shape(self, queries, targets):
        scores = queries["vector"] @ targets["vector"].T
        return scores + np.random.default_rng(scores.shape).normal(0, 1e-6, scores.shape).astype(np.float32)

    monkeypatch.setattr(Lda, "score", rounding_by_shape)
    subjects, random = np.arange(200) // 2, np.random.default_rng(0)
    vectors = (random.normal(size=(50, 64))[subjects % 50] + random.normal(0, 0.1, (200, 64))).astype(np.float32) / 8
    vectors[100::2] = vectors[:100:2]  # each gallery scan is enrolled under two names
    columns = {"path": np.strings.zfill(np.arange(200).astype(str), 3)}
    columns["subject"] = np.strings.zfill(subjects.astype(str), 3)
    metrics, _ = run_job(tmp_path, columns, {"m": vectors}, protocols="first-gallery", save_scores=True)
    assert metrics["methods"]["m"]["first-gallery"]["cmc"][:2] == [0, 1]
    np.testing.assert_array_equal(saved(tmp_path, "m")[1::2, 100::2], saved(tmp_path, "m")[1::2, :100:2])
    in_memory = evaluate_templates(Lda(), {"vector": vectors}, columns, protocols="first-gallery")
    assert in_memory["first-gallery"]["cmc"][:2] == [0, 1]


@pytest.mark.parametrize(
    ("given", "expected", "notice"),
    [(14, 14, "14 of the test subjects trained the model of m"), (None, "unknown", "It is unknown whether")],
)
def test_the_subjects_who_trained_a_given_model_are_reported(tmp_path, given, expected, notice):
    columns, vectors = people(19)
    about = {"given_models": {"m": given}, "training_failures": [{"path": "cut.abs", "cause": "it is cut short"}]}
    metrics, _ = run_job(tmp_path, columns, {"m": vectors}, about=about, protocols="all-vs-all")
    top = (tmp_path / "out/report.html").read_text(encoding="utf-8").split('id="headline"')[0]
    assert metrics["data"]["subjects_in_both"] == expected
    assert notice in top and "Failed training scans: 1." in top


def test_the_faces_own_quality_orders_the_discards(tmp_path, either_plan):
    columns, vectors = people(40, noise=0.2)
    vectors[:10] = np.roll(vectors[:10], 5, axis=1)  # these have the lowest quality
    result = run_job(tmp_path, columns, {"m": vectors}, protocols="all-vs-all", far=0.01)[0]["methods"]["m"]
    discard = result["all-vs-all"]["discard"]["quality"]
    assert discard["fnmr"] > 0.05 and discard["fnmr_after"] == 0


def test_fusion_is_not_misled_by_a_method_that_has_memorised_its_training_scans(tmp_path):
    (columns, vectors), (training_columns, training_vectors) = people(60, dimensions=48), people(60, 5, dimensions=48)
    subjects = training_columns["subject"]

    def views(vectors):
        weak = np.random.default_rng(len(vectors)).normal(0, 0.3, vectors.shape)
        return {"good": unit(vectors), "weak": unit(vectors + weak)}

    def held_out(training_rows, rows):
        assert not set(subjects[training_rows]) & set(subjects[rows])
        return views(training_vectors[rows])

    memorised = unit(np.random.default_rng(0).normal(size=(60, 48))[subjects.astype(int)])
    settings = {"fuse": True, "protocols": "all-vs-all", "save_scores": True, "held_out": held_out}
    metrics, _ = run_job(tmp_path, columns, views(vectors), {"good": [3]}, (training_columns, memorised), **settings)
    results = {name: each["all-vs-all"] for name, each in metrics["methods"].items()}
    rates = {name: result["verification_rate"]["0.001"] for name, result in results.items()}
    assert rates["weak"] < 0.3 and rates["fusion"] >= rates["good"] - 0.002 > 0.8
    assert metrics["fusion_weights"]["good"] > 0.9
    assert results["fusion"]["failure_to_acquire"] == 0 and np.isfinite(saved(tmp_path, "fusion")[3]).all()


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0", "0.3.0"])
def test_a_released_job_still_gives_its_report_and_its_export(tmp_path, version):
    store = FolderStore(shutil.copytree(Path(__file__).parents[1] / f"stores/{version}", tmp_path / "store"))
    (outcome,) = store.entries("job-outcomes")
    write_results(store, store.header(outcome.key).meta["data"], tmp_path / "out")
    export_tables(Findings.read(tmp_path / "out"), tmp_path / "out")
    assert "<figcaption>CMC" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "earliest-gallery,Rank-1,100," in (tmp_path / "out/tables/headline.csv").read_text(encoding="utf-8")
