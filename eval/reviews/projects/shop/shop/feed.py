from shop.money import format_cents
from shop.store import Product


def price_feed(products: list[Product]) -> str:
    """The CSV file that price comparison sites fetch."""
    rows = [f"{product.sku},{format_cents(product.price)},{product.stock}" for product in products]
    return "\n".join(["sku,price,stock", *rows])
