import json
from datetime import datetime
from pathlib import Path

from rooms.diary import Diary
from rooms.span import Span


def save(diary: Diary, path: Path) -> None:
    rows = [
        [b.room, b.owner, b.span.start.isoformat(), b.span.end.isoformat()] for b in diary.bookings
    ]
    path.write_text(json.dumps(rows), encoding="utf-8")


def load(path: Path) -> Diary:
    diary = Diary()
    for room, owner, start, end in json.loads(path.read_text(encoding="utf-8")):
        diary.book(room, owner, Span(datetime.fromisoformat(start), datetime.fromisoformat(end)))
    return diary
