import pytest
from saltext.pillarline import roster as module
from saltext.pillarline.fleet import Fleet
from saltext.pillarline.homes import Home, Homes
from saltext.pillarline.pillar.pillarline import NoCompile
from saltext.pillarline.roster import Roster


class Master:
    def __init__(self, path):
        self.path, self.keys, self.configs = path, {"web1", "db1"}, {"web1": {}}
        self.reports, self.unlisted, self.is_heard = [], [], True
        self.restart()

    def restart(self):
        fleet = Fleet(
            lambda: self.keys, None, lambda ids: {m: self.configs[m] for m in ids if m in self.configs}
        )
        self.roster = Roster(fleet, Homes(fleet.read_config, {}), self.send, self.path, 100)

    def send(self, report):
        if not self.is_heard:
            raise NoCompile("away")
        self.reports.append(report)
        unlisted, self.unlisted = self.unlisted, []
        return {"unlisted": unlisted, "again_seconds": 3600}

    def settle(self):
        """The reports that it has to send."""
        self.reports = []
        for _ in range(4):
            self.roster.step()
        return self.reports


@pytest.fixture
def master(folder, monkeypatch):
    monkeypatch.setattr(module, "SETTLE_SECONDS", 0)
    master = Master(folder / "keys.json")
    home = {"pillarenv": None, "saltenv": None, "minions": ["web1"]}
    assert master.settle()[-1] == {"accepted": ["db1", "web1"], "deleted": [], "homes": [home]}
    return master


def test_a_deleted_key_is_reported_once(master):
    assert master.settle() == []
    master.keys.remove("db1")
    master.roster.note_event("salt/key", {"id": "db1", "act": "delete"})
    assert [report["deleted"] for report in master.settle()] == [["db1"]]


def test_deleting_a_pending_key_of_an_accepted_minion_removes_nobody(master):
    master.roster.note_event("salt/key", {"id": "db1", "act": "delete"})
    assert [report["deleted"] for report in master.settle()] == [[]]


def test_a_deletion_outlasts_an_absent_service_and_a_restart(master):
    master.keys.remove("db1")
    master.is_heard = False
    master.restart()
    with pytest.raises(NoCompile):
        master.settle()
    master.is_heard = True
    master.restart()
    assert master.settle()[0]["deleted"] == ["db1"]


def test_a_key_that_only_the_service_knew_of_is_looked_for_again(master):
    master.restart()
    master.unlisted = ["gone", "new"]
    master.roster.step()
    master.keys.add("new")
    assert master.settle()[0]["deleted"] == ["gone"]


def test_a_minion_that_starts_again_is_asked_again(master):
    master.configs = {"web1": {"pillarenv": "dev"}, "db1": {"pillarenv": "../x"}}
    for minion in master.keys:
        master.roster.note_event(f"salt/minion/{minion}/start", {"id": minion})
    assert master.settle()[-1]["homes"] == [{"pillarenv": "dev", "saltenv": None, "minions": ["web1"]}]


@pytest.mark.parametrize(
    ("options", "own", "home"),
    [
        ({"pillarenv": "base"}, {"pillarenv": None}, Home("base", None)),
        ({"pillarenv": "base"}, {"pillarenv": 2, "saltenv": "x"}, Home("2", "x")),
        ({"pillarenv": "base", "pillarenv_from_saltenv": True}, {"saltenv": "dev"}, Home("dev", "dev")),
    ],
)
def test_the_master_fills_in_what_a_minion_leaves_out(options, own, home):
    homes = Homes(
        lambda minions: dict.fromkeys(minions, own), options, [{"minions": "db*", "pillarenv": "db"}]
    )
    homes.find(["web1", "db1"])
    assert (homes.of("web1"), homes.of("db1").pillarenv) == (home, "db")
