from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any


def save(path: Path, state: Any) -> None:
    """Replaces the file whole or not at all."""
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(state), encoding="utf-8")
    os.replace(draft, path)
