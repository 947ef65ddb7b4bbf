import unittest

from shop.cart import Cart
from shop.receipt import receipt
from shop.store import Product


def cart_of(price: int, quantity: int = 1) -> Cart:
    cart = Cart()
    cart.add(Product("mug", "Mug", price, 99), quantity)
    return cart


class CartTest(unittest.TestCase):
    def test_shipping(self) -> None:
        self.assertEqual(Cart().shipping(), 0)
        self.assertEqual(cart_of(4999).shipping(), 495)
        self.assertEqual(cart_of(5000).shipping(), 0)

    def test_receipt(self) -> None:
        self.assertEqual(receipt(cart_of(800, 2)), "2 x Mug: 16.00\nShipping: 4.95\nTotal: 20.95")
