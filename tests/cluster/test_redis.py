"""Redis as teams run it: old, or with users who have limited rights."""

import signal
from contextlib import suppress

import pytest

from tests.cluster.harness import Redis, kill_tree, wait_for
from tests.cluster.lab import TOY, assert_same
from workers.broker import Broker
from workers.engine import Report
from workers.errors import BrokerError, BrokerRefusedError

DOCUMENTED_RULES = "~* &* +@all -@dangerous +info"


def set_rules(cluster, rules):
    """From now on, the cluster's commands connect as a user with these ACL rules."""
    with Broker(cluster.settings).connected() as redis:
        redis.execute_command("ACL", "SETUSER", "team", "reset", "on", ">secret", *rules.split())
    cluster.env["FACEGRID_BROKER"] = f"redis://team:secret@127.0.0.1:{cluster.redis.port}/0"


def test_a_job_runs_with_the_documented_rules(cluster, undisturbed):
    set_rules(cluster, DOCUMENTED_RULES)
    worker = cluster.worker()
    cluster.evaluate()
    assert_same(cluster.scores(), undisturbed)
    worker.send_signal(signal.SIGINT)
    assert worker.wait(30) == 0


@pytest.mark.parametrize(
    "rules",
    ["~* +@all", "~* &facegrid* +@all -@pubsub", "~facegrid* &* +@all", "~* &* +@all -@scripting", "~* &* +@all -exec"],
)
def test_missing_rights_are_found(cluster, rules):
    set_rules(cluster, rules)
    with pytest.raises(BrokerRefusedError, match="ACL rules") as raised:
        Broker(cluster.settings).check()
    assert DOCUMENTED_RULES in str(raised.value)


def test_every_command_says_at_once_that_the_user_has_no_channels(cluster):
    set_rules(cluster, "~* +@all")
    for command in (["doctor"], ["worker"], ["scheduler"], ["submit", "scans", *TOY]):
        done = cluster.run(*command, code=1)
        assert DOCUMENTED_RULES in done.stdout + done.stderr


def test_doctor_finds_a_redis_without_the_commands_of_6_2(lab, services):
    lab.env |= Redis(lab, options=["--rename-command", "ZRANGE", ""]).env
    assert "use Redis 6.2 or later" in lab.run("doctor", code=1).stdout


def test_a_worker_that_crashes_exits_with_1(cluster):
    worker = cluster.worker()
    with Broker(cluster.settings).connected() as redis:
        wait_for(redis.pubsub_numpat)
        redis.execute_command("ACL", "SETUSER", "default", "resetchannels")
    assert worker.wait(60) == 1
    assert DOCUMENTED_RULES in worker.log.read_text().splitlines()[-1]


def test_reports_come_once_and_in_order(cluster):
    broker = Broker(cluster.settings)
    for ticket in "abc":
        broker.report("token", Report(ticket, "done"))
    assert [report.ticket for report in broker.reports("token", 0.1)] == ["a", "b", "c"]
    assert broker.reports("token", 0.1) == []


def test_a_note_may_name_a_file_whose_name_is_not_utf8(cluster):
    broker = Broker(cluster.settings)
    broker.leave_note("job", "caf\udce9.ply has changed")
    assert broker.note("job") == "caf\udce9.ply has changed"


def test_a_workers_subscription_needs_only_the_documented_rules_and_returns_after_a_restart(cluster):
    broker = Broker(cluster.settings)
    broker.stay_subscribed("one")
    kill_tree(cluster.redis.process)
    cluster.redis.start()
    assert broker.subscribed(["one"]) == broker.subscribed([]) == set()

    def is_subscribed(broker, name):
        with suppress(BrokerError):
            broker.stay_subscribed(name)
        return broker.subscribed([name, "absent"]) == {name}

    wait_for(lambda: is_subscribed(broker, "one"))
    set_rules(cluster, DOCUMENTED_RULES)
    limited = Broker(cluster.settings)
    wait_for(lambda: is_subscribed(limited, "two"))
