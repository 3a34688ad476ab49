#!/usr/bin/env python3
"""Record what real Salt gives for each git_pillar set-up in a case file.

    record-git-pillar.py test/sources/git-pillar.yaml

Writes a line for each case to the .jsonl file beside it. Needs git, and a
Python in which Salt and GitPython are installed.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

MINIONS: dict[str, Any] = {"web1": {}, "db1": {}}
IDENTITY = ["-c", "user.name=recorder", "-c", "user.email=recorder@example.com"]


def build_repo(folder: Path, steps: list[dict[str, Any]]) -> None:
    def git(*args: str) -> str:
        return subprocess.check_output(["git", *IDENTITY, *args], cwd=folder, text=True)

    folder.mkdir()
    git("init", "--quiet")
    for step in steps:
        if "tag" in step:
            git("tag", *(["--message", "Release"] if step.get("annotated") else []), step["tag"])
            continue
        exists = git("branch", "--list", step["branch"])
        git("switch", "--quiet", *([] if exists else ["--create"]), step["branch"])
        for name, content in step["files"].items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict):
                path.symlink_to(content["link"])
            else:
                path.write_text(content, encoding="utf-8")
        git("add", "--all")
        git("commit", "--quiet", "--message", "Change the pillar")


def record_case(case: dict[str, Any], scratch: Path) -> str:
    config, inventory = scratch / "master.yml", scratch / "minions.json"
    text = case["config"].replace("$REPOS", scratch.as_uri()).replace("$CASE", str(scratch))
    config.write_text(text, encoding="utf-8")
    inventory.write_text(json.dumps(MINIONS), encoding="utf-8")
    command = [sys.executable, str(Path(__file__).with_name("salt-compile.py"))]
    command += ["--trust", "--config", str(config), "--inventory", str(inventory)]
    command += ["--pillarenv", case["pillarenv"]] if "pillarenv" in case else []
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    if len(results) != len(MINIONS):
        sys.exit(f"{case['name']}: Salt gave no result:\n{done.stderr}")
    # A minion that failed has no pillar.
    pillars = {result["minion"]: result.get("pillar") for result in results}
    return json.dumps({"name": case["name"], "pillars": pillars}) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("cases", type=Path)
    path: Path = parser.parse_args().cases
    suite = yaml.safe_load(path.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as scratch:
        for name, steps in suite["repos"].items():
            build_repo(Path(scratch, name), steps)
        lines = [record_case(case, Path(scratch)) for case in suite["cases"]]
    path.with_suffix(".jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
