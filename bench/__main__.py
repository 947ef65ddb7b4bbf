"""Builds `ap`, installs its peers, measures with loopback as the only network, prints a table."""

import argparse
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from bench import install, machine, table
from bench.lab import Lab
from bench.measurements import ALL
from bench.site import Failure


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m bench",
        description=__doc__,
        epilog="\n".join(f"  {name:10} {measure.__doc__}" for name, measure in ALL.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="what to measure (default: all)")
    parser.add_argument("--seed", type=int, default=1, help="draws the plans (default: 1)")
    parser.add_argument("--ap", type=Path, help="measure this binary instead of building one")
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in ALL:
            parser.error(f"there is no measurement {name}; choose from {', '.join(ALL)}")
    return arguments


def measure(names: list[str], ap: Path, seed: int) -> None:
    # As after Ctrl-C, the programs being measured are ended and the scratch folder is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"{machine.describe()}; seed {seed}.\n")
    rows: list[table.Row] = []
    with tempfile.TemporaryDirectory(prefix="ap-bench-", dir=machine.DISK) as folder:
        lab = Lab(Path(folder), ap, seed)
        failed = False
        for name in names:
            started = time.monotonic()
            try:
                rows.extend(ALL[name](lab))
            except Failure as failure:
                print(f"{name} failed: {failure}", file=sys.stderr)
                failed = True
            took = time.monotonic() - started
            print(f"{name}: {took:.0f} s, load {os.getloadavg()[0]:.1f}", file=sys.stderr)
    print(table.markdown(rows))
    sys.exit(failed)


def main() -> None:
    arguments = parse_arguments()
    if arguments.offline:
        return measure(arguments.names or list(ALL), arguments.ap, arguments.seed)
    ap = arguments.ap.resolve() if arguments.ap else install.build_ap()
    install.download()
    again = [sys.executable, "-m", "bench", "--offline", f"--ap={ap}", f"--seed={arguments.seed}"]
    offline = str(install.ROOT / "scripts/offline")
    os.execv(offline, [offline, *again, *arguments.names])


if __name__ == "__main__":
    main()
