import numpy as np
import pytest

from orchestrator.runner import Runner
from workers.engine import Engine, Report


class Recording(Engine):
    def __init__(self, slots):
        self.slots, self.batches, self.tickets = slots, [], []

    def send(self, ticket, task, seconds):
        self.batches.append(task)
        self.tickets.append(ticket)
        assert len(self.tickets) <= 2 * self.slots

    def reports(self, timeout):
        return [Report(self.tickets.pop(0), "done")]

    def close(self):
        pass


@pytest.mark.parametrize(("slots", "largest"), [(2, 64), (100, 100), (500, 256)])
def test_every_scan_is_sent_once_in_batches_that_suit_the_cluster(slots, largest):
    engine, rows = Recording(slots), np.arange(300_000)[::-1]
    assert Runner(None, engine, 60).run_scans("describe", rows, lambda batch: batch) == {}
    np.testing.assert_array_equal(np.concatenate(engine.batches), rows)
    assert len(engine.batches[0]) == largest
    assert len(engine.batches[-1]) <= 4
