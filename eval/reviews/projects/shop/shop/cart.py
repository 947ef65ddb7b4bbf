from shop.store import Product

SHIPPING = 495
FREE_SHIPPING_FROM = 5000


class Cart:
    def __init__(self) -> None:
        self.lines: dict[Product, int] = {}

    def add(self, product: Product, quantity: int = 1) -> None:
        if quantity < 1:
            raise ValueError("quantity must be at least 1")
        self.lines[product] = self.lines.get(product, 0) + quantity

    def line_total(self, product: Product) -> int:
        return product.price * self.lines[product]

    def subtotal(self) -> int:
        return sum(self.line_total(product) for product in self.lines)

    def shipping(self) -> int:
        return SHIPPING if self.lines and self.subtotal() < FREE_SHIPPING_FROM else 0

    def total(self) -> int:
        return self.subtotal() + self.shipping()
