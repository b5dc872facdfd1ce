from types import SimpleNamespace

import pytest

from orchestrator.commands.outcomes import present
from orchestrator.steps.result import Failure, JobResult


@pytest.mark.parametrize("count", [20, 21])
def test_a_list_of_failures_says_when_it_is_cut_short(count, capsys):
    blank = Failure(*[""] * len(Failure._fields))
    failures = tuple(blank._replace(path=f"{number}.ply", cause="no face") for number in range(count))
    job = SimpleNamespace(output="nothing", show=print)
    present(job, JobResult({}, [], failures), None, as_json=False)
    printed = capsys.readouterr().err
    assert f"{count} scan(s) failed" in printed and printed.count("no face") == 20
    assert ("Only the first 20" in printed) == (count > 20)
