import unittest

from shop.feed import price_feed
from shop.store import OutOfStock, Product, Store

MUG = Product("mug", "Mug", 800, 5)
PEN = Product("pen", "Biro", 150, 40)


class StoreTest(unittest.TestCase):
    def setUp(self) -> None:
        self.store = Store()
        self.store.add(MUG)
        self.store.add(PEN)

    def test_feed(self) -> None:
        self.assertEqual(price_feed([self.store.get("mug")]), "sku,price,stock\nmug,8.00,5")

    def test_reserve(self) -> None:
        self.store.reserve("mug", 5)
        self.assertEqual(self.store.get("mug").stock, 0)
        with self.assertRaises(OutOfStock):
            self.store.reserve("mug", 1)
