import json
import logging

import pytest
from support import ask, ms_ago

STORED, FRESH = {"stored": True}, {"fresh": True}
ERRORS = json.dumps([{"code": "undefined-value", "message": "no key rack", "file": "db.sls", "line": 7}])


def test_ids_and_environments_are_encoded_in_keys(redis):
    redis.store("w%C3%A9b%2A%3A", "feature%2Fx:dev")
    assert ask(redis.url, "wéb*:", opts={"pillarenv": "feature/x", "saltenv": "dev"}) == STORED


@pytest.mark.parametrize("environment", [1, 2])
@pytest.mark.parametrize("record", [1, 2])
def test_both_formats_are_read_in_any_mix(redis, service, record, environment):
    redis.store(format=record, state={"format": environment})
    assert ask(redis.url) == STORED
    service.answer["record"]["format"] = str(record)
    service.answer["environment"]["format"] = str(environment)
    assert ask(redis.url, "web2", **service.options) == FRESH


def test_an_answer_in_a_newer_format_raises(redis, service):
    service.answer["record"]["format"] = "3"
    with pytest.raises(Exception, match="format 3"):
        ask(redis.url, **service.options)


def test_a_record_with_unknown_inputs_is_never_served_unchecked(redis, service):
    redis.store(inputs='{"weather": []}')
    with pytest.raises(Exception, match="inputs that this adapter cannot compare, but api_url is not set"):
        ask(redis.url)
    service.answer["record"]["inputs"] = '{"calls": []}'
    assert ask(redis.url, **service.options) == FRESH
    assert len(service.requests) == 1


def test_a_failed_minion_raises_with_the_place_and_a_link(redis, service):
    redis.store("web%2A", status="failed", errors=ERRORS)
    link = f"{service.options['api_url']}/#/failures?minion=web%2A"
    for is_safe, detail in ((True, ""), (False, ": no key rack")):
        with pytest.raises(Exception, match="failed to compile") as failure:
            ask(redis.url, "web*", opts={"pillar_safe_render_error": is_safe}, **service.options)
        assert str(failure.value).endswith(f"db.sls:7: undefined-value{detail}. See {link}")
    assert not service.requests


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"format": 3}, "format 3 and this adapter reads 1 and 2: upgrade it"),
        ({"state": {"format": 3}}, "format 3"),
        ({"pillar": "[1]"}, "holds no mapping"),
        ({"pillar": '{"$pillarline:new": 1}'}, "does not know the tag"),
        ({"pillar": '{"cut": '}, "Expecting value"),
    ],
)
def test_a_record_that_cannot_be_read_raises(redis, stored, message):
    redis.store(**stored)
    with pytest.raises(Exception, match=message):
        ask(redis.url)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maxage": 1}, "unknown option maxage"),
        ({"api_token": "a\nb"}, "one word"),
        ({"max_age": "1h"}, "max_age must be a number"),
    ],
)
def test_a_bad_option_is_named(redis, options, message):
    with pytest.raises(Exception, match=message):
        ask(redis.url, **options)


@pytest.mark.parametrize(
    ("stored", "grains", "expected"),
    [
        ({"grains": '{"os": "Debian"}'}, {"os": "Debian", "pid": 5}, STORED),
        ({"grains": '{"os": "Debian"}'}, {"os": "Ubuntu"}, FRESH),
        ({"grains": '{"os": "Debian"}'}, {}, FRESH),
        ({"grains": '{"rack": null}'}, {}, FRESH),
        ({"grains": '{"n": 1}'}, {"n": 1.0}, FRESH),
        ({"grains": '{"n": [1]}'}, {"n": [True]}, FRESH),
        ({"grains": '{"site": {"a": 1, "b": 2}}'}, {"site": {"b": 2, "a": 1}}, FRESH),
        ({"absent_grains": '["rack"]'}, {}, STORED),
        ({"absent_grains": '["rack"]'}, {"rack": None}, FRESH),
        ({"grains": '{"a": 1}', "all_grains": 1}, {"a": 1}, STORED),
        ({"grains": '{"a": 1}', "all_grains": 1}, {"a": 1, "pid": 5}, FRESH),
        ({"state": {"renew_at": ms_ago(-3600)}}, {}, STORED),
        ({"state": {"renew_at": ms_ago(1)}}, {}, FRESH),
        ({"status": "failed", "errors": ERRORS, "absent_grains": '["rack"]'}, {"rack": 1}, FRESH),
    ],
)
def test_a_record_is_served_only_for_the_grains_it_read(redis, service, stored, grains, expected):
    redis.store(**stored)
    assert ask(redis.url, grains=grains, **service.options) == expected


def test_extra_minion_data_counts_only_if_it_could_be_read(redis, service):
    redis.store()
    assert ask(redis.url, extra_minion_data={"a": 1}, **service.options) == STORED
    redis.store(extra='{"a": 1}')
    assert ask(redis.url, extra_minion_data={"a": 1}, **service.options) == STORED
    assert ask(redis.url, extra_minion_data={"a": 2}, **service.options) == FRESH
    assert json.loads(service.requests[0]["extra"]) == {"a": 2}


def test_an_unknown_minion_is_compiled_on_demand(redis, service):
    assert ask(redis.url, grains={"n": 1.0}, opts={"pillarenv": "feature/x"}, **service.options) == FRESH
    (request,) = service.requests
    assert repr(json.loads(request.pop("grains"))) == "{'id': 'web1', 'n': 1.0}"
    assert request == {
        "path": "/api/v1/compile",
        "authorization": "Bearer the-token",
        "minion": "web1",
        "pillarenv": "feature/x",
        "saltenv": None,
        "extra": "{}",
        "learn": True,
        "master": None,
        "pillar": "{}",
        "override": False,
        "salt_version": None,
    }


def through(modules, work):
    """Runs it below a function of each of these modules."""
    for module in modules:
        work = eval("lambda: work()", {"__name__": module, "work": work})
    return work()


OWN = {"__role": "master", "id": "web1", "__cli": "salt-run"}


@pytest.mark.parametrize(
    ("request_", "modules", "is_learned"),
    [
        ({"grains": {"id": None}}, [], False),
        ({"opts": {"__cli": "salt-run"}}, [], False),
        ({"opts": {"__cli": "salt-master"}}, ["salt.loaded.int.runners.pillar"], False),
        ({"opts": {"__cli": "salt-api"}}, ["salt.loaded.ext.runners.custom"], False),
        ({"opts": OWN}, ["salt.loaded.int.runners.pillar", "salt.loaded.int.runners.state"], False),
        ({"opts": OWN}, ["salt.loaded.int.runners.state"], True),
    ],
)
def test_the_inventory_learns_no_grains_that_a_runner_may_have_made_up(
    redis, service, request_, modules, is_learned
):
    through(modules, lambda: ask(redis.url, **request_, **service.options))
    assert service.requests[0]["learn"] is is_learned


def test_the_wrong_grains_are_not_served_when_the_service_cannot_help(redis, service, silent_port):
    redis.store(grains='{"os": "Debian"}')
    with pytest.raises(Exception, match="its grain os has changed, but api_url is not set"):
        ask(redis.url)
    with pytest.raises(Exception, match="did not answer: timed out"):
        ask(redis.url, api_url=f"http://127.0.0.1:{silent_port}", compile_timeout=0.1)
    service.status, service.answer = 403, {"error": "this token is for another minion"}
    with pytest.raises(Exception, match="403: this token is for another minion"):
        ask(redis.url, **service.options)
    service.status, service.answer = 200, []
    with pytest.raises(Exception, match="not pillarline's"):
        ask(redis.url, **service.options)


def test_a_busy_service_is_asked_again_within_compile_timeout(redis, service):
    service.refusals = ["1"]
    assert ask(redis.url, **service.options) == {"fresh": True}
    assert len(service.requests) == 2

    service.refusals = ["30"]
    with pytest.raises(Exception, match="429: too many are waiting"):
        ask(redis.url, **service.options)
    service.status, service.answer = 429, {"error": "too many environments"}
    with pytest.raises(Exception, match="429: too many environments"):
        ask(redis.url, **service.options)
    assert len(service.requests) == 4


def test_old_data_is_labelled_and_past_max_age_refused(redis):
    redis.store(state={"checked_at": 1767225600000, "stale": "the remote is down"})
    label = {"stale": "the remote is down", "as_of": "2026-01-01T00:00:00+00:00", "commits": ["abc"]}
    assert ask(redis.url) == {**STORED, "_pillarline": label}
    redis.store(state={"checked_at": ms_ago(600)})
    assert "stored" in ask(redis.url, max_age=3600)
    with pytest.raises(Exception, match=r"max_age is 300 s \(the remote is down\)"):
        ask(redis.url, max_age=300)


def test_a_stopped_service_shows_as_a_label(redis):
    redis.store(state={"checked_at": ms_ago(3600)})
    assert "has not checked" in ask(redis.url)["_pillarline"]["stale"]
    assert ask(redis.url, stale_after=0) == STORED


def test_a_service_that_has_died_shows_as_a_label_whatever_the_age(redis):
    redis.store(state={"stale_at": ms_ago(-3600)})
    assert ask(redis.url) == STORED
    redis.store(state={"stale_at": ms_ago(1)})
    assert "has not checked" in ask(redis.url)["_pillarline"]["stale"]


def test_a_full_redis_can_still_be_read(redis):
    redis.store()
    redis.call("CONFIG", "SET", "maxmemory", 1)
    try:
        assert ask(redis.url) == STORED
    finally:
        redis.call("CONFIG", "SET", "maxmemory", 0)


def test_a_last_good_pillar_is_labelled_and_ages(redis):
    redis.store(
        status="last-good", errors=ERRORS, last_good=json.dumps({"commits": ["old"], "at": ms_ago(600)})
    )
    label = ask(redis.url)["_pillarline"]
    assert (label["stale"], label["commits"]) == (
        "the newest compile failed: db.sls:7: undefined-value",
        ["old"],
    )
    with pytest.raises(Exception, match="max_age"):
        ask(redis.url, max_age=300)


def test_shadow_mode_logs_keys_and_serves_nothing(redis, caplog):
    caplog.set_level(logging.INFO)
    redis.store(pillar='{"db": {"password": "new-secret", "ports": [1]}, "a": 1, "ours": 1}')
    salts = {"a": 1, "db": {"password": "old-secret", "ports": [1.0]}, "salts": 1, "vault": 1}
    assert ask(redis.url, pillar=salts, shadow=True, shadow_ignore=["vault"]) == {}
    redis.store()
    assert ask(redis.url, pillar=STORED, shadow=True) == {}
    redis.kill()
    assert ask(redis.url, shadow=True) == {}
    differs, matches, failed = caplog.messages
    assert differs == (
        "pillarline shadow: web1 differs at 5 keys: db:password (value), db:ports:0 (value), "
        "salts (only in Salt), ours (only in pillarline), (top level) (key order)"
    )
    assert matches == "pillarline shadow: web1 matches"
    assert "could not be compared: cannot reach Redis" in failed


def test_every_type_and_the_key_order_survive_both_ways(redis, service):
    value = {
        "z": [1, 1.0, True, None, "é", 2**80, -0.0, float("inf"), b"\xff"],
        "keys": {2: "int", None: "none", False: "bool", (1, "a"): "tuple"},
        "a": {"$pillarline:bytes": "only looks like a tag"},
    }
    text = """{"z": [1, 1.0, true, null, "\\u00e9", 1208925819614629174706176, -0.0,
        {"$pillarline:float": "inf"}, {"$pillarline:bytes": "/w=="}],
        "keys": {"$pillarline:dict": [[2, "int"], [null, "none"], [false, "bool"], [[1, "a"], "tuple"]]},
        "a": {"$pillarline:dict": [["$pillarline:bytes", "only looks like a tag"]]}}"""
    redis.store(pillar=text, grains=text)
    assert repr(ask(redis.url, grains=value)) == repr(value)
    ask(redis.url, "web2", grains=value, **service.options)
    assert repr(json.loads(service.requests[0]["grains"])) == repr({"id": "web2", **json.loads(text)})
