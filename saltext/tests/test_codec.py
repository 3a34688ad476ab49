import os
import random

from saltext.pillarline.pillar import pillarline as adapter

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "5000"))
SAMPLE = {
    "a": [1, -1.5, 10**30, None, "é\n"],
    "b": b"hi",
    "c": {1: float("inf"), (1, 2): {"$pillarline:dict": 1}},
}
STRAYS = ["", *'[]{},:"\\1e-\0\ud800', "[" * 5000, "9" * 5000, "null", '{"$pillarline:float": []}']


def test_a_damaged_record_is_read_or_raises():
    sound = adapter.encode(SAMPLE)
    assert adapter.decode(sound) == SAMPLE
    chance = random.Random(1)
    outcomes = set()
    for _ in range(ROUNDS):
        text = sound
        for _ in range(chance.randint(1, 3)):
            at, start = chance.randrange(len(text)), chance.randrange(len(sound))
            patch = chance.choice([chance.choice(STRAYS), sound[start : start + chance.randrange(20)]])
            text = text[:at] + patch + text[at + chance.randrange(4) :]
        try:
            adapter.decode(text)
            outcomes.add("read")
        # Salt turns any of these into a failed pillar.
        except (adapter.PillarlineError, ValueError, TypeError, OverflowError, RecursionError):
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
