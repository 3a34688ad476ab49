import json

import pytest
from support import MINION_RULES, ask, wait_for

STORED, NEXT, FRESH = {"stored": True}, {"next": True}, {"fresh": True}


@pytest.mark.parametrize(("routed", "expected"), [(1, STORED), (2, NEXT), (3, STORED), (20, STORED)])
def test_the_next_slot_is_served_only_while_its_run_is_routed(redis, routed, expected):
    redis.store(state={"run": routed})
    redis.store_next()
    assert ask(redis.url) == expected


def test_a_minion_that_a_release_leaves_alone_keeps_its_record(redis):
    redis.store(state={"run": 2})
    redis.store_next("web2")
    redis.store_next("web1", "prod:")
    assert ask(redis.url) == STORED


def test_a_first_release_is_not_served_before_it_is_routed(redis, service):
    redis.store_next()
    assert ask(redis.url, **service.options) == FRESH
    redis.route(format=2)
    assert ask(redis.url, **service.options) == FRESH
    redis.route(run=2)
    assert ask(redis.url, **service.options) == NEXT


def test_the_routed_slot_alone_says_whether_the_minion_failed_and_what_it_read(redis, service):
    redis.store()
    redis.store_next(status="failed", errors='[{"code": "x", "message": "y"}]', grains='{"os": "Debian"}')
    assert ask(redis.url, **service.options) == STORED
    redis.route(run=2)
    assert ask(redis.url, **service.options) == FRESH
    with pytest.raises(Exception, match="failed to compile: x: y"):
        ask(redis.url, grains={"os": "Debian"}, **service.options)


def test_a_minions_own_user_reads_its_next_slot_and_no_other(redis):
    for minion in ("web1", "web2"):
        redis.store(minion)
        redis.store_next(minion)
    redis.call("ACL", "SETUSER", "web1", "on", ">secret", *MINION_RULES.split())
    url = redis.url.replace("//", "//web1:secret@")
    assert ask(url) == STORED
    redis.route(run=2)
    assert ask(url) == NEXT
    with pytest.raises(Exception, match="NOPERM"):
        ask(url, "web2")


def test_a_full_redis_is_read_by_the_route_too(redis):
    redis.store(state={"run": 2})
    redis.store_next()
    redis.call("CONFIG", "SET", "maxmemory", 1)
    assert ask(redis.url) == NEXT


def test_a_label_names_the_commits_of_the_release_that_is_served(redis):
    rollout = json.dumps({"run": "2", "stage": "1", "commits": '["def"]'})
    for minion, run in (("web1", 2), ("web2", 1)):
        redis.store(minion, state={"rollout": rollout, "stale": "the remote is down"})
        redis.call("HSET", f"pillarline:record:{minion}::", "rollout", run)
    assert ask(redis.url, "web1")["_pillarline"]["commits"] == ["def"]
    assert ask(redis.url, "web2")["_pillarline"]["commits"] == ["abc"]


def test_another_name_is_served_only_while_the_environment_lists_it(redis):
    redis.store(state={"names": '[":base"]'})
    redis.route(":base", format=2, same_as=":")
    assert ask(redis.url, opts={"saltenv": "base"}) == {"stored": True}
    transactions = redis.statistic("cmdstat_exec", "commandstats")
    assert ask(redis.url, opts={"saltenv": "base"}) == {"stored": True}
    assert (transactions[:7], redis.statistic("cmdstat_exec", "commandstats")[:7]) == ("calls=2", "calls=3")

    redis.route(names="[]")
    with pytest.raises(Exception, match="nothing is stored"):
        ask(redis.url, opts={"saltenv": "base"})
    redis.store(environment=":base", pillar='{"own": true}')
    assert ask(redis.url, opts={"saltenv": "base"}) == {"own": True}


def test_a_report_is_kept_until_the_service_takes_it(redis, service):
    redis.store()
    service.status = 503
    ask(redis.url, **service.options)
    wait_for(lambda: service.reports)
    service.status, service.answer = 200, {"again_seconds": 3600}
    wait_for(lambda: len(service.reports) == 2)
    expected = {"minion": "web1", "pillarenv": None, "saltenv": None, "learn": True}
    assert service.reports[1]["requests"][0].items() >= expected.items()
