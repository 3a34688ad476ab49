import json

import pytest
from saltext.pillarline.fleet import Fleet
from saltext.pillarline.follower import Follower
from saltext.pillarline.homes import Homes
from saltext.pillarline.pillar.pillarline import PillarlineError, Redis, Settings

MINIONS = ["web1", "web2", "web3", "db1"]


class Master:
    def __init__(self, redis, state_file):
        self.redis, self.state_file = redis, state_file
        self.batches, self.offline, self.configs = [], set(), {}
        for minion in MINIONS:
            redis.store(minion)

    def refresh(self, minions):
        self.batches.append(minions)
        return set(minions) - self.offline

    def run(self):
        """Starts the engine, lets it do all that is due, and stops it."""
        self.batches = []
        redis = Redis(Settings(self.redis.url, timeout=20))
        fleet = Fleet(lambda: MINIONS, self.refresh, lambda ids: {m: self.configs.get(m, {}) for m in ids})
        homes = Homes(fleet.read_config, {})
        homes.find(MINIONS)
        self.follower = Follower(redis, fleet, homes, self.state_file, batch_size=2)
        self.follower.read_publishes(longest_wait=0)
        while any(due.attempts == 0 for due in self.follower.pending.values()):
            self.follower.refresh_batch()
        return self.batches

    def publish(self, sequence, changed, epoch="a", pillarenv="", entry_id="*", **more):
        fields = {"format": 2, "epoch": epoch, "sequence": sequence, "pillarenv": pillarenv, "saltenv": ""}
        fields.update(more)
        words = [word for pair in fields.items() for word in pair]
        self.redis.call("XADD", "pillarline:publishes", entry_id, *words, "changed", json.dumps(changed))


@pytest.fixture
def master(redis, folder):
    master = Master(redis, folder / "state.json")
    master.publish(1, MINIONS)
    assert master.run() == [], "a first start refreshes nobody"
    return master


def test_it_catches_up_in_batches_and_refreshes_each_minion_once(master):
    master.publish(2, ["web1", "web2"])
    master.publish(3, ["web2", "web3", "of-another-master"])
    assert master.run() == [["web1", "web2"], ["web3"]]
    assert master.run() == []


@pytest.mark.parametrize("status", ["failed", "last-good"])
def test_a_minion_that_has_failed_since_is_left_alone(master, status):
    master.publish(2, ["web1", "db1"])
    master.redis.store("db1", status=status)
    assert master.run() == [["web1"]]


def test_it_follows_a_stream_from_format_1_to_2_and_no_further(master):
    master.publish(2, ["web1"], format=1)
    master.publish(3, ["web2"])
    assert master.run() == [["web1", "web2"]]
    master.publish(4, ["web3"], format=3)
    with pytest.raises(PillarlineError, match="upgrade it"):
        master.run()


def test_a_minion_is_refreshed_while_its_release_is_in_the_next_slot(master):
    master.redis.store_next("web1")
    master.redis.store_next("db1", status="failed")
    master.redis.route(run=2)
    master.publish(2, ["web1", "db1"])
    assert master.run() == [["web1"]]


def test_a_failed_minion_is_left_alone_whatever_waits_in_its_next_slot(master):
    master.redis.store("db1", status="failed")
    master.redis.store_next("db1")
    master.publish(2, ["web1", "db1"])
    assert master.run() == [["web1"]]


def test_a_minion_that_a_switch_would_fail_is_refreshed_only_if_that_is_taken_back(master):
    master.publish(2, ["web1", "web2"])
    master.redis.store_next("web1", status="failed", run=3)
    master.redis.store_next("web2", status="failed", run=3)
    assert master.run() == []
    master.redis.call("DEL", "pillarline:record:web1:::next")
    master.redis.call("RENAME", "pillarline:record:web2:::next", "pillarline:record:web2::")
    assert master.run() == [["web1"]]
    assert not master.follower.pending


@pytest.mark.parametrize("entry", [{"sequence": 3}, {"sequence": 2, "epoch": "b"}])
def test_after_a_gap_every_minion_that_compiled_is_refreshed(master, entry):
    master.redis.store("db1", status="failed")
    master.publish(changed=[], **entry)
    assert master.run() == [["web1", "web2"], ["web3"]]


def test_a_stream_that_went_backwards_is_a_gap(master):
    master.redis.call("DEL", "pillarline:publishes")
    master.publish(1, [], epoch="b", entry_id="5-0")
    assert master.run() == [["web1", "web2"], ["web3", "db1"]]
    master.publish(2, ["db1"], epoch="b", entry_id="6-0")
    assert master.run() == [["db1"]]


def test_a_damaged_state_file_is_a_gap(master):
    master.state_file.write_text("{")
    assert master.run() == [["web1", "web2"], ["web3", "db1"]]


def test_a_silent_minion_is_tried_again_even_after_a_restart(master):
    master.offline = {"web1"}
    master.publish(2, ["web1", "web2"])
    assert master.run() == [["web1", "web2"]]
    assert list(master.follower.pending) == ["web1"]
    master.offline = set()
    assert master.run() == [["web1"]]
    assert master.run() == []


def test_a_minion_follows_only_its_own_environment(master):
    master.configs["db1"] = {"pillarenv": "staging"}
    master.redis.store("db1", "staging:")
    master.publish(2, ["web1", "db1"], pillarenv="staging")
    assert master.run() == [["db1"]]
    master.publish(3, ["web1", "db1"])
    assert master.run() == [["web1"]]


def test_a_minion_follows_the_environment_that_serves_its_name(master):
    master.configs = {"web1": {"pillarenv": "base"}, "web2": {"pillarenv": "base"}}
    master.redis.route(names='["base:"]')
    master.redis.route("base:", format=2, same_as=":")
    failing = json.dumps([{"status": "failed", "names": '["base:"]'}])
    master.redis.store("web2", names='[":"]', others=failing)
    master.publish(2, ["web1", "web2"])
    assert master.run() == [["web1"]]
