"""Flower in a real browser. No test reloads a page to see a change."""

import re
import secrets
import signal
import time

import pytest
from playwright.sync_api import expect
from toy_method import Trick

from orchestrator.jobs.status import Status
from tests.cluster.harness import Minio, free_port, is_listening, kill_tree, wait_for
from workers.broker import Broker
from workers.ticker import every

TEN_SECONDS = {"timeout": 10_000}


class Flower:
    def __init__(self, lab, browser):
        self.lab, self.port, self.password = lab, free_port(), secrets.token_hex(8)
        self.start()
        login = {"username": "facegrid", "password": self.password}
        self.context = browser.new_context(http_credentials=login, base_url=f"http://127.0.0.1:{self.port}")
        self.errors = []
        self.context.on("weberror", lambda error: self.errors.append(error.error))
        self.context.on("dialog", lambda dialog: self.errors.append(dialog.message))

    def start(self):
        self.process = self.lab.start("flower", "--port", self.port, FACEGRID_FLOWER_PASSWORD=self.password)
        wait_for(lambda: is_listening(self.port) and "Flower is at" in self.process.log.read_text())

    def open(self, address=None):
        """By default the address that the command printed."""
        page = self.context.new_page()
        page.goto(address or re.search(r"http\S+", self.process.log.read_text())[0])
        return page


@pytest.fixture
def minio(services, lab):
    """These tests kill it."""
    return Minio(lab)


@pytest.fixture
def flower(cluster, browser):
    flower = Flower(cluster, browser)
    yield flower
    flower.context.close()
    assert not flower.errors


def test_a_jobs_page_lists_its_failed_scans_even_if_an_earlier_job_found_them(cluster, flower):
    cluster.write_scans({22: Trick.NO_FACE, 25: Trick.RAISE})
    page = flower.open()
    expect(page.locator("#jobs")).to_contain_text("There are no jobs")
    first = cluster.submit()
    expect(page.locator("#jobs")).to_contain_text("queued: no scheduler is alive", **TEN_SECONDS)
    cluster.start("scheduler")
    cluster.worker()
    cluster.finish(first)
    cluster.finish(second := cluster.submit())
    rows = page.locator("#jobs tbody tr")
    expect(rows).to_contain_text([second, first], **TEN_SECONDS)
    expect(rows).to_contain_text(2 * ["finished, 60 scans, 2 failed"], **TEN_SECONDS)

    page.get_by_role("link", name=second).click()
    failures = page.locator("#failures tbody tr")
    expect(failures).to_contain_text(["scan22.npy", "scan25.npy"])
    expect(failures).to_contain_text(["it shows no face", "a bug"])

    page.get_by_role("link", name="Tasks").click()
    expect(page.locator("thead").first).not_to_contain_text("kwargs")
    page.get_by_role("searchbox").fill("state:FAILURE")
    page.get_by_role("searchbox").press("Enter")
    result = page.locator("tbody td", has_text="a bug").first
    expect(result).to_be_visible()
    assert result.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
    page.locator("tbody a[href^='/task/']").first.click()
    expect(page.locator("#task-page")).to_contain_text("scan25.npy")

    page.get_by_role("link", name="Workers").click()
    workers = page.locator("tbody a[href^='/worker/']")
    expect(workers).to_have_count(1)
    assert page.request.get(workers.get_attribute("href")).ok


def test_the_pages_agree_with_the_command_whatever_dies(cluster, minio, flower):
    scheduler, worker = cluster.start("scheduler"), cluster.worker()
    jobs, tasks = flower.open(), flower.open("/tasks")
    job = cluster.submit_to_gate()
    row = jobs.locator("#jobs tbody tr")

    def assert_agreement(words):
        wait_for(lambda: words in cluster.status(job).line())
        expect(row).to_contain_text(words, **TEN_SECONDS)
        assert words in cluster.run("jobs").stdout

    assert_agreement("running, describe")
    expect(tasks.locator("tbody")).to_contain_text("STARTED", **TEN_SECONDS)
    kill_tree(worker)
    expect(tasks.locator("tbody")).not_to_contain_text(re.compile("STARTED|RECEIVED"), **TEN_SECONDS)
    expect(tasks.locator("tbody")).to_contain_text("Its worker died")
    assert_agreement("no worker is alive")
    kill_tree(scheduler)
    assert_agreement("no scheduler is alive")
    expect(row.locator(".badge")).to_have_text("waiting")
    kill_tree(cluster.redis.process)
    assert_agreement("cannot be reached")
    cluster.redis.start()

    kill_tree(flower.process)
    expect(jobs.locator("#stale")).to_be_visible(**TEN_SECONDS)
    cluster.run("cancel", job)
    flower.start()
    assert_agreement("cancelled")
    expect(jobs.locator("#stale")).to_be_hidden()

    kill_tree(minio.process)
    expect(jobs.locator("#live")).to_contain_text(cluster.run("jobs", code=1).stderr.strip(), **TEN_SECONDS)
    minio.start()
    expect(row).to_contain_text("cancelled", **TEN_SECONDS)


def test_a_slow_worker_keeps_its_task_and_a_killed_one_loses_it_before_its_announcement_ends(cluster, flower):
    cluster.start("scheduler")
    worker = cluster.worker()
    rows = flower.open("/tasks").locator("tbody")
    cluster.submit_to_gate()
    expect(rows).to_contain_text("STARTED", **TEN_SECONDS)
    broker = Broker(cluster.settings)
    ((name, facts),) = broker.alive("worker").items()
    wait_for(lambda: broker.subscribed([name]))
    with every(1, lambda: broker.announce("worker", name, facts)):  # so that only the other signs of life count
        worker.send_signal(signal.SIGSTOP)
        time.sleep(8)
        expect(rows).not_to_contain_text("LOST")
        kill_tree(worker)
        expect(rows).to_contain_text("LOST", **TEN_SECONDS)


def test_names_stay_text_and_long_lists_have_pages(cluster, flower):
    title = "<img src=x onerror=alert(1)> caf\udce9 \x1b[2J"
    store = cluster.store
    store.prepare()
    for number in range(101):
        Status(f"20270101-000000-{number:04}", title, 1, "cancelled").save(store)
    page = flower.open("/")
    expect(page.locator("#jobs tbody tr")).to_have_count(100)
    page.get_by_role("link", name="Next page").click()
    page.get_by_role("link", name="20270101-000000-0000").click()
    expect(page.locator("#live")).to_contain_text(r"<img src=x onerror=alert(1)> caf\udce9 \u001b[2J")
    assert page.request.get("/jobs/absent").status == 404


def test_a_worker_that_cannot_read_the_scans_in_place_is_named(cluster, flower, worker_without_scans):
    _, name = worker_without_scans()
    cluster.start("scheduler")
    job = cluster.submit("scans", "--method", "toy", "--in-place")
    cluster.wait_for_status(job, lambda status: "no worker can read" in status.message)
    page = flower.open(f"/jobs/{job}")
    expect(page.locator("h1")).to_contain_text("waiting", **TEN_SECONDS)
    expect(page.locator("#tasks")).to_contain_text(f"{name} cannot read {cluster.folder}/scans/", **TEN_SECONDS)

    cluster.gate.touch()
    cluster.worker()
    cluster.reach_gate()
    page = flower.open()
    expect(page.locator("#jobs .badge")).to_have_text("running", **TEN_SECONDS)
    expect(page.locator("#jobs")).to_contain_text(f"cannot read the scans in place: {name}", **TEN_SECONDS)
