"""Jobs from Python, also with stages that no package installs."""

import inspect
import json

import numpy as np
import pytest
from toy_method import TOY, ToyDescriber, ToyMatcher, write_database

import facegrid
import orchestrator
from facegrid import InputError
from facegrid.evaluation.settings import Scoring
from facegrid.methods.subspace import Lda
from orchestrator.workflows.job_file import JobFile


@pytest.fixture
def site(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    for name in ("PYTHONPATH", "TOY_LOG", "TOY_GATE"):
        monkeypatch.setenv(name, lab.env[name])
    monkeypatch.setenv("FACEGRID_STORE", lab.settings.store)
    return lab


def aucs(**options):
    methods = orchestrator.evaluate("scans", "out", protocols="all-vs-all", concurrency=1, **options)["methods"]
    return {name: results["all-vs-all"]["auc"] for name, results in methods.items()}


def scaled(factor):
    class Scaled(ToyMatcher):
        kind: str = "toy-matcher"

        def score(self, queries, targets):
            return factor[0] * super().score(queries, targets)

    return TOY.replace(match=Scaled())


def test_a_subclass_is_never_replaced_by_its_parent_or_by_a_class_of_its_name(site):
    found = aucs(methods={"parent": "toy", "negated": scaled([-1]), "same": scaled([1])})
    assert found["parent"] > 0.9
    assert found["same"] == pytest.approx(found["parent"]) == pytest.approx(1 - found["negated"])


def test_a_scripts_stage_is_run_again_after_its_variables_change_but_installed_stages_are_not(site):
    method = scaled(factor := [1])
    (before,) = aucs(method=method).values()
    site.forget_calls()
    factor[0] = -1
    assert list(aucs(method=method).values()) == [pytest.approx(1 - before)]
    assert not site.calls() and not site.calls("describe")


def test_a_subclass_of_lda_does_not_share_its_statistics(site):
    class Blind(Lda):
        def train_part(self, features, subjects):
            raise InputError("this one was asked")

    aucs(method=TOY.replace(match=Lda()))
    with pytest.raises(InputError, match="this one was asked"):
        aucs(method=TOY.replace(match=Blind()))


def test_a_scripts_describer_can_be_swept_and_cross_validated(site):
    class Shifted(ToyDescriber):
        shift: float = 0

        def __call__(self, fitted):
            return {name: values + self.shift for name, values in super().__call__(fitted).items()}

    found = aucs(method=TOY.replace(describe=Shifted()), set={"shift": [0, 5]}, folds=2)
    assert list(found) == ["Shifted,shift=0", "Shifted,shift=5"] and min(found.values()) > 0.8


def test_a_job_trains_the_model_that_memory_does(site):
    class Centred(facegrid.Matcher):
        def train(self, features, subjects):
            return {"mean": features["near"].mean(axis=0)}

        def embed(self, features, model):
            return {"vector": features["near"] - model["mean"]}

        def score(self, queries, targets):
            return queries["vector"] @ targets["vector"].T

    files, subjects = [f"scans/scan{number}.npy" for number in range(20)], [f"person{n // 4}" for n in range(20)]
    for method in (TOY, TOY.replace(match=Centred())):
        model = orchestrator.train("scans", "model.npz", method=method, concurrency=1)
        in_memory = facegrid.train(files, subjects, method)
        assert model.record["training"] == in_memory.record["training"]
        assert model.record["held_out"] == in_memory.record["held_out"]
        np.testing.assert_array_equal(model.scores(files, files), in_memory.scores(files, files))
        assert model.threshold(0.1) == in_memory.threshold(0.1)
        assert min(aucs(model=in_memory).values()) > 0.8


def test_a_cluster_is_not_given_a_stage_that_it_cannot_load(site, cluster, monkeypatch):
    with pytest.raises(InputError, match="not installed as a package"):
        orchestrator.submit("scans", method=scaled([1]), broker=cluster.settings.broker)


def test_in_place_wins_over_the_environment_and_uploads_nothing(site, cluster, monkeypatch):
    for name, value in cluster.env.items():
        monkeypatch.setenv(name, value)
    cluster.worker()
    assert aucs(method="toy", in_place=True)["toy"] > 0.9
    orchestrator.train("scans", "model.npz", method="toy", in_place=True)
    orchestrator.submit("scans", method="toy", in_place=True)
    assert not list(cluster.store.entries("scans"))

    monkeypatch.setenv("FACEGRID_IN_PLACE", "1")
    orchestrator.submit("scans", method="toy", in_place=False)
    assert len(list(cluster.store.entries("scans"))) == 60


def test_the_people_who_trained_a_model_are_counted_only_where_they_are_known(site):
    manifest = site.folder / "scans/manifest.csv"
    manifest.write_text(manifest.read_text().replace("person5,", "person0,").replace("person6,", "person1,"))
    orchestrator.train("scans", "model.npz", method="toy", hold_out=0, concurrency=1)
    write_database(site.folder / "others", count=8, first=100, training=0)
    for database, expected in ("scans", 2), ("others", None):
        orchestrator.evaluate(database, "out", model="model.npz", concurrency=1)
        job = json.loads((site.folder / "out/details.json").read_text())["job"]
        assert job["given_models"] == {"toy": expected}


def test_the_functions_take_every_key_of_a_job_file():
    keys = {*JobFile.model_fields, *Scoring.model_fields, "method", "store", "broker", "in_place"}
    keys -= {"stored_masks"}
    assert set(inspect.signature(orchestrator.submit).parameters) == keys
    assert set(inspect.signature(orchestrator.evaluate).parameters) == keys | {"out", "concurrency"}


@pytest.mark.parametrize(
    "options",
    [
        {"methods": [3]},
        {"method": TOY.match},
        {"method": "toy", "methods": ["toy"]},
        {"methods": {"a": 3}},
        {"far": "often"},
        {"scans": {"unit": "inch"}},
        {"model": 3},
        {"concurrency": 0},
        {"set": ["power=2"]},
    ],
    ids=str,
)
def test_bad_arguments_are_input_errors(site, options):
    with pytest.raises(InputError):
        orchestrator.evaluate("scans", "out", **options)
