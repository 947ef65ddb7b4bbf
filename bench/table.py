"""The one table that the benchmark prints."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

Unit = Callable[[float], str]


@dataclass(frozen=True)
class Row:
    what: str
    ap: str
    others: str = ""
    target: str = ""
    met: bool | None = None


def compare(
    what: str, unit: Unit, figures: Mapping[str, float], most: float | None = None, why: str = ""
) -> Row:
    """`figures` are by program. The target is that `ap`'s is at most `most`."""
    others = ", ".join(f"{name} {unit(figure)}" for name, figure in figures.items() if name != "ap")
    if most is None:
        return Row(what, unit(figures["ap"]), others)
    target = f"≤ {unit(most)}" + (f" ({why})" if why else "")
    return Row(what, unit(figures["ap"]), others, target, figures["ap"] <= most)


def seconds(time: float) -> str:
    return f"{time:.2f} s"


def millis(time: float) -> str:
    return f"{time * 1000:,.{1 if time < 0.1 else 0}f} ms"


def mebibytes(size: float) -> str:
    return f"{size / 2**20:.1f} MiB"


def kilobytes(size: float) -> str:
    return f"{size / 1000:.1f} KB"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x"


def percent(share: float) -> str:
    return f"{share:.2%}"


def count(number: float) -> str:
    return f"{number:.0f}"


def markdown(rows: Iterable[Row]) -> str:
    verdicts = {True: "yes", False: "**no**", None: ""}
    lines = [["What", "`ap`", "Others", "Target", "Met"], ["---"] * 5]
    lines += [[row.what, row.ap, row.others, row.target, verdicts[row.met]] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
