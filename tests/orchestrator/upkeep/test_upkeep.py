"""Pruning and erasing, on a folder store after real jobs."""

import numpy as np
import pytest
from toy_method import write_database, write_scan

from orchestrator.scans.named import load_database
from storage.keys import digest_bytes, kind_of
from tests.cluster.lab import assert_same
from tests.orchestrator.upkeep.searching import holding


def keys(lab):
    return {entry.key for entry in lab.store.entries()}


def test_pruning_keeps_results_databases_and_strangers_files(lab, undisturbed):
    lab.run("databases", "add", "ours", "scans")
    lab.evaluate(database="ours")
    lab.store.put("scans/mine.obj", [b"v 0 0 0"])
    before = keys(lab)
    lab.run("store", "prune", input="n\n", code=1)
    assert lab.json("store", "prune", "--older-than", "1", "--yes") == {}
    assert keys(lab) == before

    assert {"fitted", "features", "models", "templates"} <= set(lab.json("store", "prune", "--yes"))
    lab.run("results", lab.last_job(), "--out", "again")
    assert_same(lab.scores(out="again"), undisturbed)
    lab.run("store", "prune", "--yes", "--jobs")
    usage = lab.json("store", "usage")
    assert {kind: each["objects"] for kind, each in usage.items()} == {"scans": 61, "databases": 1}
    assert lab.json("databases", "remove", "ours")["scans_deleted"] == 60
    assert keys(lab) == {"scans/mine.obj"}


@pytest.mark.parametrize("pruned", [False, True])
def test_forgetting_a_training_subject_erases_the_model_and_what_it_made(lab, pruned):
    lab.run("databases", "add", "ours", "scans")
    lab.evaluate(database="ours")
    job, store = lab.last_job(), lab.store
    templates = [entry.key for entry in store.entries("templates")]
    derived = f"derived/{'0' * 32}"
    store.write(middle := f"middle/{'0' * 32}", made_from=templates)
    store.write(derived, made_from=[middle], durable=True)
    if pruned:
        lab.run("store", "prune", "--yes")
        assert not store.existing(templates)
    before = keys(lab)
    assert "scan4.npy" in lab.run("forget", "person1", input="n\n", code=1).stdout
    assert keys(lab) == before

    lab.run("forget", "person1", "--yes")
    theirs = [digest_bytes((lab.folder / f"scans/scan{number}.npy").read_bytes()) for number in range(4, 8)]
    left = keys(lab)
    assert not holding(store, *theirs)
    assert not {"models", "templates", "scores", "results", "job-outcomes", "derived"} & set(map(kind_of, left))
    assert "person1" not in load_database(store, "ours").database.columns["subject"]
    assert not holding(store, '"person1"')  # without the quotation marks, person10 would count
    assert sum(kind_of(key) == "features" for key in left) == (0 if pruned else 56)
    lab.run("forget", "person1", "--yes", code=2)

    lab.forget_calls()
    lab.run("resume", job)
    assert not {4, 5, 6, 7} & set(lab.calls())
    assert np.isfinite(lab.scores()[0, 1])


def test_forgetting_a_test_subject_keeps_the_model(lab):
    lab.evaluate()
    erased = lab.json("forget", "person9", "--yes")["objects"]
    assert erased["features"]["objects"] == 4
    assert "templates" in erased
    assert "models" not in erased
    assert not holding(lab.store, "person9")


def test_a_database_refuses_another_scan_under_a_name_that_it_has(lab):
    lab.run("databases", "add", "ours", "scans")
    write_database(lab.folder / "other", count=1)
    write_scan(lab.folder / "other/scan0.npy", 500, subject=0)
    assert "already has another scan named scan0.npy" in lab.run("databases", "add", "ours", "other", code=2).stderr
    assert "cannot name a database" in lab.run("databases", "add", "../up", "scans", code=2).stderr
