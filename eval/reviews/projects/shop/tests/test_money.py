import unittest

from shop import money


class MoneyTest(unittest.TestCase):
    def test_to_float(self) -> None:
        self.assertEqual(money.to_float(250), 2.5)

    def test_format(self) -> None:
        self.assertEqual(money.format_cents(1205), "12.05")
        self.assertEqual(money.format_cents(-5), "-0.05")
