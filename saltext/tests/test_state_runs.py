import json
import time
from datetime import datetime, timedelta, timezone

import pytest
from saltext.pillarline.homes import Homes
from saltext.pillarline.state_runs import StateRuns, read_run

HOMES = Homes(lambda minions: {}, {}, [{"minions": "dev*", "pillarenv": "dev"}])
GOOD = {"file_|-a": {"result": True, "comment": "hunter2", "duration": 5000.0}}


def event(minion="web1", **more):
    jid = datetime.now(timezone.utc).strftime("%Y%m%d%H%M%S%f")
    data = {
        "id": minion,
        "jid": jid,
        "fun": "state.apply",
        "fun_args": [],
        "return": GOOD,
        "retcode": 0,
        **more,
    }
    return f"salt/job/{data['jid']}/ret/{minion}", data


def read(**more):
    return read_run(*event(**more), HOMES)


@pytest.mark.parametrize(
    ("more", "passed"),
    [
        ({}, True),
        ({"retcode": 2}, False),
        ({"return": {"a": {"result": False}}}, False),
        ({"return": ["Rendering SLS 'base:a' failed"], "retcode": 1}, False),
    ],
)
def test_a_run_passes_only_if_every_state_did(more, passed):
    assert read(**more).passed is passed


@pytest.mark.parametrize(
    "more",
    [
        {"fun": "test.ping"},
        {"fun_args": [{"test": True, "__kwarg__": True}]},
        {"fun_args": ["test=True"]},
        {"return": {"a": {"result": None}}},
        {"return": ['The function "state.apply" is running as PID 7'], "retcode": 1},
    ],
)
def test_a_run_that_shows_nothing_is_left_out(more):
    assert read(**more) is None


def test_runs_are_told_apart_by_what_they_apply():
    highstate, nginx = read().what, read(fun_args=["nginx"]).what
    assert highstate != nginx
    assert read(fun="state.highstate", fun_args=["queue=True"]).what == highstate
    assert read(fun="state.sls", fun_args=[{"mods": "nginx"}]).what == nginx


def test_a_run_is_of_the_environment_that_it_asked_in():
    assert read(minion="dev1").name == ("dev", None)
    assert read(minion="dev1", fun_args=["pillarenv=qa"]).name == ("qa", None)


def test_a_run_began_with_its_job_or_its_states_whichever_was_first():
    jid = (datetime.now(timezone.utc) - timedelta(minutes=10)).strftime("%Y%m%d%H%M%S%f")
    assert read(jid=jid).started_at <= time.time() - 600
    assert read(jid="req").started_at <= time.time() - 5


def test_only_the_outcome_is_sent_and_again_after_a_failure():
    bodies = []

    def send(body):
        bodies.append(body)
        if len(bodies) == 1:
            raise OSError

    runs = StateRuns(HOMES, send)
    runs.note_event(*event(fun_args=["pillar={'password': 'hunter2'}"]))
    with pytest.raises(OSError):
        runs.send_some()
    runs.send_some()
    assert [run["minion"] for run in bodies[1]["runs"]] == ["web1"]
    assert "hunter2" not in json.dumps(bodies)
