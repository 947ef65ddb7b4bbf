import tempfile
import unittest
from pathlib import Path

from rooms.diary import Diary
from rooms.storage import load, save
from tests import hours


class StorageTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name, "diary.json")
        self.diary = Diary()
        self.diary.book("attic", "sales", hours(9, 11))

    def test_round_trip(self) -> None:
        save(self.diary, self.path)
        self.assertEqual(load(self.path).bookings, self.diary.bookings)
