"""What the figures were measured on."""

import os
import platform
import re
from pathlib import Path
from subprocess import check_output

# /tmp is often in memory, where an fsync costs nothing.
DISK = "/var/tmp"


def describe() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    disk = check_output(["findmnt", "--noheadings", "-o", "FSTYPE", "--target", DISK], text=True)
    facts = [
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}",
        f"{memory:.0f} GiB",
        disk.strip(),
        f"Linux {platform.release()}",
        check_output(["git", "--version"], text=True).strip(),
    ]
    return ", ".join(facts)
