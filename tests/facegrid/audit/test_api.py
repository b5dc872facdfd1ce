import numpy as np
import pytest
from toy_method import UNTRAINED

from facegrid import InputError, Model, Template, audit_scans, group_scans
from facegrid.audit import grouping
from facegrid.audit.collection import Collection
from facegrid.audit.grouping import Grouping
from facegrid.audit.labels import check_labels
from facegrid.audit.neighbours import find_neighbours
from facegrid.audit.tables import caution, summary_lines
from facegrid.recognition.calibration import Calibration

SIZE = 128
CALIBRATION = Calibration.from_scores(np.array([0.3]), np.random.default_rng(0).normal(0, SIZE**-0.5, 100_000))
MODEL = Model.of("toy", UNTRAINED, {}, CALIBRATION, [])


def vector(*seed):
    return np.random.default_rng(seed).normal(size=SIZE)


def template(values):
    return Template({"vector": np.float32([values / np.linalg.norm(values)])}, MODEL.id, {})


def collection(people=30, each=4, shared=0):
    """`shared` is how much of every face is a trait that the model has never met."""
    truth = np.arange(people).repeat(each)
    faces = [vector(person) + 0.5 * vector(row, 1) + shared * vector(9, 9) for row, person in enumerate(truth)]
    return list(map(template, faces)), truth


@pytest.mark.parametrize(("people", "each", "shared"), [(30, 4, 0), (30, 4, 1), (3, 40, 0), (1, 40, 0), (1, 1, 0)])
def test_scans_are_sorted_into_their_people(people, each, shared):
    scans, truth = collection(people, each, shared)
    assert group_scans(scans, MODEL).people.tolist() == truth.tolist()


def test_the_threshold_rises_for_people_whom_the_model_takes_for_one():
    scans, _ = collection(shared=1)
    assert np.mean(MODEL.scores(scans, scans) > MODEL.threshold(1e-3)) > 0.9
    assert group_scans(scans, MODEL).threshold > group_scans(collection()[0], MODEL).threshold + 0.2


def test_two_lookalikes_stay_apart_where_each_persons_own_scans_agree_far_better():
    scans, truth = collection()
    assert MODEL.scores(scans[28:32], scans[76:80]).mean() > MODEL.threshold(1e-3)
    assert group_scans(scans, MODEL).people.tolist() == truth.tolist()


def test_frames_of_videos_do_not_raise_the_threshold_above_a_persons_other_visit():
    frames = [template(vector(row // 5) + 0.05 * vector(row, 1)) for row in range(150)]
    other_visit = template(vector(0) + 1.5 * vector(0, 2))
    assert group_scans([*frames, other_visit], MODEL).people[-1] == 0


def test_where_scores_overlap_people_stay_whole_and_few_right_labels_are_doubted():
    truth = np.arange(60).repeat(6)
    noises = np.random.default_rng(0).uniform(0.4, 1.8, len(truth))
    scans = [template(vector(person) + noises[row] * vector(row, 1)) for row, person in enumerate(truth)]
    people = group_scans(scans, MODEL).people
    in_main_group = sum(np.bincount(people[truth == person]).max() for person in range(60))
    assert in_main_group > 0.95 * len(truth)
    assert np.bincount(people).max() <= 7
    assert len(audit_scans(scans, truth, MODEL).corrections) <= 1


def test_an_audit_that_doubts_very_many_labels_says_that_the_model_may_be_at_fault():
    scans, truth = collection()
    assert not caution(audit_scans(scans, truth, MODEL), len(scans))
    shuffled = np.random.default_rng(0).permutation(truth)
    assert "cannot tell these people apart" in caution(audit_scans(scans, shuffled, MODEL), len(scans))


def test_strangers_stay_alone():
    scans, _ = collection(people=60, each=1)
    assert len(set(group_scans(scans, MODEL).people)) >= 59


def test_a_poor_scan_does_not_chain_two_people_and_is_the_least_sure():
    scans, truth = collection()
    between = template(vector(0) + vector(1))
    assert (MODEL.scores([between], scans[:8]) > MODEL.threshold(1e-6)).all()
    groups = group_scans([*scans, between], MODEL)
    assert groups.people[:-1].tolist() == truth.tolist()
    assert groups.confidence.argmin() == len(scans)


def test_a_large_collection_is_cut_into_sets_that_keep_its_people_whole(monkeypatch):
    monkeypatch.setattr(grouping, "_LARGEST_COMPONENT", 200)
    scans, truth = collection(people=100)
    videos = [
        template(vector(500) + 0.5 * vector(500, 2 + frame // 70) + 0.1 * vector(frame, 7)) for frame in range(140)
    ]
    assert group_scans([*scans, *videos], MODEL).people.tolist() == [*truth, *[100] * 140]


def test_right_labels_give_no_findings_even_for_a_poor_scan():
    scans, truth = collection()
    poor = template(0.25 * vector(0) + vector(0, 5))
    audit = audit_scans([*scans, poor], [*truth, 0], MODEL)
    assert not any([audit.mislabelled, audit.merges, audit.splits, audit.duplicates, audit.leaks, audit.corrections])


def test_every_kind_of_fault_is_found_and_corrected():
    scans, truth = collection()
    names = [f"p{person}" for person in truth]
    names[0] = "p5"  # a wrong label
    names[8] = "alias"  # of p2, in the training set
    names[12:16] = ["p4"] * 3 + ["p6"]  # p3 is lost among others' scans
    scans.append(scans[40])
    splits = ["train" if name == "alias" else "test" for name in [*names, "p10"]]
    audit = audit_scans(scans, [*names, "p10"], MODEL, splits=splits)
    assert {row[:3] for row in audit.mislabelled} == {("scan 0", "p5", "p0"), ("scan 15", "p6", "")}
    assert audit.mislabelled[0].path == "scan 0"
    assert [row[:2] for row in audit.merges] == [("p2", "alias")]
    assert [(row.subject, row.scans, row.other_scans) for row in audit.splits] == [("p4", 4, 3)]
    assert [row[:2] for row in audit.duplicates] == [("scan 40", "scan 120")]
    assert [row[:2] for row in audit.leaks] == [("alias", "p2")]
    assert audit.corrections == {0: "p0", 8: "p2", **dict.fromkeys((12, 13, 14), "unknown-1"), 15: "unknown-2"}
    assert audit.copies == [120]


def test_a_person_with_many_names_gets_one():
    scans, truth = collection(each=6)
    names = [f"p{person}" for person in truth]
    names[:3] = ["a", "b", "c"]
    names[6:12] = list("uvwxyz")
    audit = audit_scans(scans, names, MODEL)
    corrected = [audit.corrections.get(row, name) for row, name in enumerate(names)]
    assert (corrected[:6], len(set(corrected[6:12])), len(audit.merges)) == (["p0"] * 6, 1, 8)


def test_a_lookalike_in_the_same_group_is_not_merged_and_hides_no_alias():
    scans, truth = collection()
    templates = MODEL.templates(scans).arrays
    together = Collection(
        MODEL, {"vector": templates["vector"].copy()}, find_neighbours(MODEL.method.match, templates, templates)
    )
    subjects = truth.copy()
    subjects[76:78] = 30  # an alias of 19, who resembles 7
    found = check_labels(together, Grouping(np.where(truth == 19, 7, truth), 0.25), subjects)
    assert [{merge.subject, merge.other} for merge in found.merges] == [{19, 30}]


def test_arguments_that_do_not_fit_are_refused():
    scans, truth = collection(2, 2)
    with pytest.raises(InputError, match="4 scans but 3 subjects"):
        audit_scans(scans, truth[:3], MODEL)
    with pytest.raises(InputError, match="train"):
        audit_scans(scans, truth, MODEL, splits=["dev"] * 4)
    with pytest.raises(InputError, match="at least one scan"):
        group_scans([], MODEL)


def test_a_sibling_is_reported_for_review_but_only_a_true_alias_is_merged():
    scans, truth = collection()
    names = [f"p{person}" for person in truth]
    names[8] = "alias"
    sibling = 0.75 * vector(5) + 0.66 * vector(99)
    scans += [template(sibling + 0.5 * vector(row, 2)) for row in range(3)]
    audit = audit_scans(scans, [*names, *["sibling"] * 3], MODEL, splits=["test"] * 120 + ["train"] * 3)
    assert [(row.subject, row.other, row.sure) for row in audit.merges] == [
        ("p2", "alias", True),
        ("p5", "sibling", False),
    ]
    assert audit.corrections == {8: "p2"}
    assert [row[:2] for row in audit.leaks] == [("sibling", "p5")]
    printed = "\n".join(summary_lines(audit, len(scans)))
    assert "p5 and sibling may be one person" in printed
    assert "1 pair(s) of subjects may only look alike" in printed
