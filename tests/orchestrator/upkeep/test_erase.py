"""Who `forget` erases, where their name goes from, and what becomes of jobs. Everything runs in one process."""

import json
import re
from itertools import count
from pathlib import Path

import pytest
from toy_method import write_scan

import facegrid
import orchestrator
from facegrid.errors import InputError
from orchestrator.commands.forget import forget
from orchestrator.commands.resume import resume
from orchestrator.jobs.driver import Driver
from orchestrator.jobs.guard import JobErasedError
from orchestrator.jobs.records import connect, register
from orchestrator.progress import Tracker
from orchestrator.scans.named import database_names
from orchestrator.scans.opening import ScanSelection
from orchestrator.upkeep.databases import remove_database
from orchestrator.upkeep.prune import Pruning
from orchestrator.workflows.identify import identification_job
from storage.bucket_store import MINIO_TRASH
from storage.epochs import ErasedError
from storage.keys import digest_file
from tests.orchestrator.upkeep.office import TEAM
from tests.orchestrator.upkeep.programs import Program
from tests.orchestrator.upkeep.searching import holding
from tests.storage.s3 import limited_user
from workers.errors import JobError
from workers.settings import Settings


def refusal(name, **options):
    with pytest.raises(InputError) as caught:
        forget(name, yes=True, **options)
    return str(caught.value)


def test_any_spelling_of_the_name_finds_the_person_who_can_then_be_added_anew(office):
    office.add("ours", "team")
    gallery = office.gallery()
    gallery.enrol("Zoë", office.collection("visit", {"Zoë": 2}, first_scan=5) + "/Zoë/face2-5.npy")
    forget("Zoe\u0308\u200b", database="ours", yes=True)
    assert not office.traces("Zoë", 2)
    assert office.subjects("ours") == set(TEAM) - {"Zoë"}

    office.add("ours", "team")
    assert gallery.enrol("Zoë", "team/Zoë/face2-0.npy") == 1
    office.evaluate("@ours")
    assert office.subjects("ours") == set(TEAM)


def test_two_collections_with_one_code_are_two_people(office, capsys):
    office.add("east", office.collection("east-scans", TEAM | {"001": 8}))
    office.add("west", office.collection("west-scans", {"Uma": 20, "Ulf": 21, "Udo": 22, "001": 9}))
    gallery = office.gallery()
    for name in ("east", "west"):
        orchestrator.enrol_database(gallery, f"@{name}")
    job = office.evaluate("@west")
    message = refusal("001")
    assert "the database east" in message
    assert "the database west" in message

    forget("001", database="east", yes=True)
    assert "The other 001 stays, in the database west" in capsys.readouterr().err
    assert not office.traces("face8", 8)
    assert "001" in office.subjects("west")
    assert gallery.people()["001"] == ["001/face9-0.npy", "001/face9-1.npy"]
    assert orchestrator.job_results(job)["methods"]


def test_a_code_that_was_also_enrolled_from_elsewhere_needs_a_decision(office):
    office.add("east", office.collection("east-scans", TEAM | {"001": 8}))
    gallery = office.gallery()
    orchestrator.enrol_database(gallery, "@east")
    gallery.enrol("001", office.collection("visit", {"001": 9}) + "/001/face9-0.npy")
    (code,) = re.findall(r"--group (\w{6})  the database east", refusal("001"))
    forget("001", groups=[code], yes=True)
    assert [Path(scan).name for scan in gallery.people()["001"]] == ["face9-0.npy"]


def test_scans_that_no_record_links_to_the_database_need_a_decision(office):
    office.add("ours", "team")
    office.evaluate(office.collection("later", TEAM, first_scan=5))
    codes = re.findall(r"--group (\w{6})  ", refusal("Zoë", database="ours"))
    assert len(codes) == 2
    assert "have no group abcdef" in refusal("Zoë", groups=["abcdef"])
    forget("Zoë", groups=codes, yes=True)
    assert not office.traces("Zoë", 2)


def test_a_job_that_trains_on_another_collection_does_not_make_its_people_one(office):
    training = office.collection("other", {"Uma": 20, "Bertram": 21})
    office.evaluate("team", train=training)
    assert "more than one person" in refusal("Bertram")
    forget("Bertram", all_groups=True, yes=True)
    assert not holding(office.store, "Bertram")


@pytest.mark.parametrize("decision", ["keep", "erase"])
def test_a_scan_with_two_labels_is_not_erased_without_a_decision(office, decision):
    manifest = Path("team/manifest.csv")
    manifest.write_text(manifest.read_text("utf-8").replace("face3-0.npy,Bertram", "face3-0.npy,Zoë"), "utf-8")
    office.evaluate("team")
    gallery = office.gallery()
    gallery.enrol("Bertram", "team/Bertram/face3-0.npy")
    assert "is Bertram in the gallery door" in refusal("Zoë")
    forget("Zoë", disputed=decision, yes=True)
    assert not office.traces("Zoë", 2)
    assert list(gallery.people()) == (["Bertram"] if decision == "keep" else [])


def test_every_file_of_a_capture_is_erased(office):
    files = [f"Zoë/face2-{index}.npy,Zoë,one" for index in (0, 1)]
    Path("team/captures.csv").write_text(
        "\n".join(["path,subject,capture", *files, "Tilda/face0-0.npy,Tilda,"]), "utf-8"
    )
    office.add("ours", "team/captures.csv")
    forget("Zoë", yes=True)
    assert not office.traces("Zoë", 2)
    assert len(list(office.store.entries("scans"))) == 1


def test_the_name_leaves_titles_paths_notes_and_other_jobs(office):
    study = office.collection("with Zoë", TEAM)
    office.add("ours", study)
    office.add("single", office.collection("Zoë", {"Zoë": 2}))
    job = office.evaluate(study, out="results/Zoë")
    others = office.collection("by Zoë", {"Uma": 20, "Ulf": 21, "Udo": 22, "Ute": 23})
    office.evaluate(others)
    gallery = office.gallery()
    orchestrator.enrol_database(gallery, others)
    office.store.put("partial/0123", ["Zoë".encode()])
    office.store.put(f"scans/{'0' * 32}", [b"a scan that nothing lists"])

    forget("Zoë", yes=True)
    assert not office.traces("Zoë", 2)
    assert not holding(office.store, "nothing lists")
    assert database_names(office.store) == ["ours"]
    assert gallery.people()["Ute"] == ["Ute/face23-0.npy", "Ute/face23-1.npy"]
    resume(job)
    assert orchestrator.job_status(job).line() == "finished, 8 scans, 0 failed"


def test_a_failure_that_names_the_person_goes_with_its_results(office):
    gallery = office.gallery()
    gallery.enrol("Zora", "team/Bertram/face3-0.npy")
    assert "enrolled as Zora" in orchestrator.enrol_database(gallery, "team")["failures"][0]["cause"]
    forget("Zora", disputed="keep", yes=True)
    assert not holding(office.store, "Zora")
    assert office.jobs()[0].state == "cancelled"


def test_a_job_whose_model_was_erased_says_so(office):
    office.add("ours", "team")
    model = facegrid.train(sorted(Path("team").glob("T*/*.npy")), list("aabb"), method="toy", hold_out=0)
    job = office.evaluate(office.collection("other", {"Uma": 20, "Ulf": 21, "Udo": 22, "Ute": 23}), model=model)
    forget("Tilda", yes=True)
    assert not office.traces("Tilda", 0)
    assert orchestrator.job_status(job).line().startswith("failed: its model was trained on a person who was erased")
    with pytest.raises(JobError, match="Train another model"):
        resume(job)


def test_an_evaluation_whose_test_scans_were_all_erased_says_so(office):
    job = office.evaluate("team")
    for name in ("Zoë", "Bertram", "Cordelia"):
        forget(name, yes=True)
    assert orchestrator.job_status(job).line() == "failed: all of its scans, or all of its test scans, were erased"
    with pytest.raises(JobError, match="all of its test scans, were erased"):
        resume(job)


def test_a_search_loses_its_answers_and_its_unlabelled_scans_are_named(office, capsys):
    gallery = office.gallery()
    gallery.enrol("Zoë", "team/Zoë/face2-0.npy")
    Path("probes").mkdir()
    write_scan(Path("probes/visitor.npy"), 25, 2)
    store = connect(Settings.load())
    selection = ScanSelection(database="probes")
    job = identification_job(Settings.load(), store, Tracker(), gallery=gallery, selection=selection, far=0.5, top=1)
    status = register(job, Settings.load(), store, Path("out"))
    assert "Zoë" in str(Driver(status, Settings.load(), store).run(job).data)

    forget("Zoë", yes=True)
    assert not office.traces("Zoë", 2)
    assert f"although they may show Zoë, in job {status.id}" in capsys.readouterr().err


def test_what_cannot_be_erased_is_named_and_is_no_success(office, capsys):
    office.add("ours", "team")
    model = facegrid.train(sorted(Path("team").glob("T*/*.npy")), list("aabb"), method="toy", hold_out=0)
    orchestrator.Gallery("door", model=model).enrol("Bertram", "team/Bertram/face3-0.npy")
    with pytest.raises(JobError, match="The model of the gallery door was trained on Tilda"):
        forget("Tilda", yes=True, as_json=True)
    assert json.loads(capsys.readouterr().out)["erased"] is False
    assert "Tilda" not in office.subjects("ours")


def test_another_store_within_this_one_loses_nothing(office, any_store):
    outer = office.environment
    office.environment = outer | {"FACEGRID_STORE": outer["FACEGRID_STORE"] + "/inner"}
    office.add("theirs", office.collection("other", {"Uma": 20, "Ulf": 21, "Udo": 22, "Ute": 23}))
    office.evaluate("@theirs")
    inner = office.store
    before = set(inner.entries())

    office.environment = outer
    office.add("ours", "team")
    office.evaluate("@ours")
    forget("Zoë", yes=True)
    Pruning(office.store, Settings.load(), jobs=True).carry_out()
    assert set(inner.entries()) == before
    assert not office.traces("Zoë", 2)


def test_resuming_an_enrolment_does_not_undo_a_removal(office):
    gallery = office.gallery()
    gallery.enrol("Tilda", "team/Tilda/face0-0.npy")
    orchestrator.enrol_database(gallery, "team")
    for name in ("Tilda", "Bertram"):
        gallery.remove(name)
    resume(office.jobs()[0].id)
    assert list(gallery.people()) == ["Cordelia", "Trevor", "Zoë"]
    forget("Zoë", yes=True)  # now the job has no result, and really runs again
    resume(office.jobs()[0].id)
    assert list(gallery.people()) == ["Cordelia", "Trevor"]


def test_a_job_without_the_person_continues_after_the_erasure(office):
    office.add("ours", "team")
    others = office.collection("other", {"Uma": 20, "Ulf": 21, "Udo": 22, "Ute": 23})
    program = Program(lambda: office.evaluate(others)).proceed(lambda key: key.startswith("features/"))
    forget("Zoë", yes=True)
    assert program.proceed().error is None
    assert office.jobs()[0].state == "finished"


def test_an_erasure_that_is_killed_at_any_write_is_finished_by_the_same_command(office):
    gallery = office.gallery()
    for chance in count(step=2):
        office.add("ours", "team")
        gallery.enrol("Zoë", "team/Zoë/face2-0.npy")
        office.evaluate("@ours")
        chances = count()
        program = Program(lambda: forget("Zoë", database="ours", yes=True))
        program.proceed(lambda key, chances=chances, chance=chance: next(chances) == chance)
        if program.has_ended:
            break
        program.kill()
        if office.traces("Zoë", 2):
            forget("Zoë", database="ours", yes=True)
        assert not office.traces("Zoë", 2)
        Pruning(office.store, Settings.load(), jobs=True).carry_out()
    assert program.error is None
    assert chance > 8


@pytest.mark.parametrize("other_was_quicker", [False, True])
def test_a_merge_that_reaches_a_bucket_late_restores_nobody_and_loses_nobody(office, bucket, other_was_quicker):
    gallery = office.gallery()
    orchestrator.enrol_database(gallery, "team")
    writes = count()
    office.program = program = Program(lambda: orchestrator.Gallery("door").remove("Tilda"))
    program.proceed(lambda key: next(writes) == 1)  # the first write is the removal, and the second is the merge
    office.program = None
    if other_was_quicker:
        gallery.storage.tidy()
        gallery.enrol("Uma", office.collection("other", {"Uma": 20}) + "/Uma/face20-0.npy")
    erased, face = ("Uma", 20) if other_was_quicker else ("Zoë", 2)
    forget(erased, yes=True)
    assert program.proceed().error is None
    assert not office.traces(erased, face)
    assert set(gallery.people()) == set(TEAM) - {"Tilda", erased}


def test_a_versioned_bucket_loses_the_old_versions_too(office, bucket, capsys):
    office.add("ours", "team")
    office.add("removed", office.collection("other", {"Uma": 20, "Ulf": 21}))
    office.evaluate("@ours")
    gallery = office.gallery()
    orchestrator.enrol_database(gallery, "@ours")
    gallery.remove("Zoë")
    Pruning(office.store, Settings.load(), jobs=True).carry_out()
    remove_database("removed", office.store)
    forget("Zoë", yes=True)
    assert MINIO_TRASH in capsys.readouterr().err
    assert not office.traces("Zoë", 2)
    assert any(key.startswith("scans/") for key in office.traces("Uma", 20))

    forget("Uma", yes=True)  # only old versions know her
    assert not office.traces("Uma", 20)
    assert len(gallery.people()) == 4


def test_old_versions_that_may_not_be_deleted_are_reported(office, bucket, minio):
    office.add("ours", "team")
    administrator = office.environment
    office.environment = administrator | limited_user(minio, bucket.name, "team", ["s3:DeleteObjectVersion"])
    with pytest.raises(JobError, match=r"refused to delete .* old version"):
        forget("Zoë", yes=True)
    office.environment = administrator
    forget("Zoë", yes=True)
    assert not office.traces("Zoë", 2)


@pytest.mark.parametrize("kind", ["scans", "uploads", "databases", "jobs", "features", "job-outcomes", "galleries"])
def test_a_write_that_reaches_a_bucket_after_the_erasure_is_taken_back(office, bucket, kind):
    office.add("ours", office.collection("first", {"Zoë": 2, "Uma": 20}))
    gallery = office.gallery()
    gallery.enrol("Uma", "first/Uma/face20-0.npy")
    office.collection("team", TEAM, first_scan=1)
    hers = f"scans/{digest_file(Path('team/Zoë/face2-2.npy'))}"
    is_registered = kind != "jobs"

    def work():
        if kind in ("scans", "uploads", "databases"):
            office.add("ours", "team")
        elif kind == "galleries":
            gallery.enrol("Zoë", "team/Zoë/face2-1.npy")
        else:
            office.evaluate("team", out="results/Zoë")

    def is_the_moment(key):
        nonlocal is_registered
        is_registered |= key.startswith("job-requests/")
        return key == hers if kind == "scans" else is_registered and key.startswith(f"{kind}/")

    office.program = program = Program(work)
    assert not program.proceed(is_the_moment).has_ended
    office.program = None
    forget("Zoë", yes=True)
    error = program.proceed().error
    assert not office.traces("Zoë", 2)
    if kind in ("scans", "databases"):
        assert error is None
        assert office.subjects("ours") == {"Uma", *TEAM} - {"Zoë"}
        office.evaluate("@ours")
    else:
        assert isinstance(error, ErasedError | JobErasedError)
        assert [job.state for job in office.jobs()] in ([], ["cancelled"])
