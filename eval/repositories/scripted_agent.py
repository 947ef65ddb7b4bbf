"""A `command` agent that makes one given edit as the Implementer, and passes it as a judge."""

import json
import os
import re
import sys
from pathlib import Path


def edit(change: dict[str, str]) -> None:
    """Writes `text` as a new file, or puts it in front of the last `before` of an old one."""
    path, text = Path(change["file"]), change["text"]
    if "before" not in change:
        path.write_text(text)
    elif text not in (old := path.read_text()):
        start, mark, end = old.rpartition(change["before"])
        if not mark:
            sys.exit(f"{path} has changed since the edit was written")
        path.write_text(start + text + mark + end)


def numbers_under(heading: str, prompt: str) -> list[int]:
    section = re.search(rf"^#+ {heading}\n(.*?)(?=^#+ |\Z)", prompt, re.M | re.S)
    return [int(it) for it in re.findall(r"^(\d+)\. ", section[1] if section else "", re.M)]


def main() -> None:
    prompt, role = sys.stdin.read(), os.environ["AP_ROLE"]
    if role == "implementer":
        edit(json.loads(Path(sys.argv[1]).read_text()))
        print(json.dumps({"status": "done", "summary": "Added the test."}))
        return
    criteria = numbers_under("Criteria", prompt) if role == "reviewer" else []
    flags = numbers_under("Flags", prompt)
    verdict = {
        "criteria": [{"criterion": it, "met": True, "evidence": "scripted"} for it in criteria],
        "flags": [{"flag": it, "justified": True, "reason": "scripted"} for it in flags],
        "findings": [],
        "verdict": "pass",
    }
    print(json.dumps(verdict))


if __name__ == "__main__":
    main()
