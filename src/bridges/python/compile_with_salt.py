"""compile_with_salt.py CONFIG JOBS [PILLARENV]: compiles pillar as the installed Salt's master would.

Reads a line of `[id, grains]` for each minion, and writes a line of its pillar or its errors, in order.
"""

from __future__ import annotations

import logging
import multiprocessing
import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from pillarline_bridge import codec, installed_salt

OPTS: dict[str, Any] = {}


def compile_minion(line: str) -> str:
    import salt.pillar

    minion, grains = codec.decode(line)
    pillarenv = sys.argv[3] if sys.argv[3:] else None
    try:
        compiler = salt.pillar.Pillar(dict(OPTS), {**grains, "id": minion}, minion, None, pillarenv=pillarenv)
        pillar = compiler.compile_pillar()
        errors = pillar.get("_errors")
        if not errors:
            return codec.encode(pillar)
    except Exception as error:
        errors = [type(error).__name__]
    # Later lines quote rendered text.
    return codec.encode(
        [str(e).partition("\n")[0] for e in (errors if isinstance(errors, list) else [errors])]
    )


def main() -> None:
    if not installed_salt.is_installed():
        sys.exit(str(installed_salt.SaltMissingError()))
    # What a template prints must not pass for a result.
    results = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)

    import salt.config
    import salt.daemons.masterapi
    import salt.exceptions

    OPTS.update(salt.config.master_config(sys.argv[1]))
    try:
        for remotes in salt.daemons.masterapi.init_git_pillar(OPTS):
            remotes.fetch_remotes()
    except salt.exceptions.FileserverConfigError:
        sys.exit("Salt cannot load git_pillar; it needs GitPython or pygit2, and remotes that it accepts")
    lines = sys.stdin.readlines()
    # Unlike a Pool, this fails when a worker dies instead of waiting for ever.
    with ProcessPoolExecutor(int(sys.argv[2]), multiprocessing.get_context("fork")) as workers:
        for result in workers.map(compile_minion, lines):
            print(result, file=results)


if __name__ == "__main__":
    main()
