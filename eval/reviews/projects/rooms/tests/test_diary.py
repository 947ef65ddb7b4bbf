import unittest

from rooms.diary import Clash, Diary
from tests import hours


class DiaryTest(unittest.TestCase):
    def setUp(self) -> None:
        self.diary = Diary()
        self.first = self.diary.book("attic", "sales", hours(9, 11))

    def test_overlap_clashes(self) -> None:
        with self.assertRaises(Clash):
            self.diary.book("attic", "legal", hours(10, 12))

    def test_back_to_back(self) -> None:
        second = self.diary.book("attic", "legal", hours(8, 9))
        self.assertEqual(self.diary.in_room("attic"), [second, self.first])
