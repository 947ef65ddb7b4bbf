from dataclasses import dataclass

from rooms.span import Span


class Clash(Exception):
    pass


@dataclass(frozen=True)
class Booking:
    room: str
    owner: str
    span: Span


class Diary:
    def __init__(self) -> None:
        self.bookings: list[Booking] = []

    def in_room(self, room: str) -> list[Booking]:
        return sorted((b for b in self.bookings if b.room == room), key=lambda b: b.span)

    def book(self, room: str, owner: str, span: Span) -> Booking:
        if any(other.span.overlaps(span) for other in self.in_room(room)):
            raise Clash(room)
        booking = Booking(room, owner, span)
        self.bookings.append(booking)
        return booking
