from shop.cart import Cart
from shop.money import format_cents


def receipt(cart: Cart) -> str:
    rows = [
        f"{quantity} x {product.name}: {format_cents(cart.line_total(product))}"
        for product, quantity in cart.lines.items()
    ]
    rows.append(f"Shipping: {format_cents(cart.shipping())}")
    rows.append(f"Total: {format_cents(cart.total())}")
    return "\n".join(rows)
