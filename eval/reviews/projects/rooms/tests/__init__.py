from datetime import datetime

from rooms.span import Span


def hours(start: int, end: int, day: int = 1) -> Span:
    return Span(datetime(2024, 3, day, start), datetime(2024, 3, day, end))
