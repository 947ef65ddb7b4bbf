import sqlite3
from dataclasses import dataclass


class OutOfStock(Exception):
    pass


@dataclass(frozen=True)
class Product:
    sku: str
    name: str
    price: int
    stock: int


class Store:
    def __init__(self, path: str = ":memory:") -> None:
        self._db = sqlite3.connect(path)
        self._db.execute(
            "CREATE TABLE IF NOT EXISTS products"
            " (sku TEXT PRIMARY KEY, name TEXT, price INTEGER, stock INTEGER)"
        )

    def add(self, product: Product) -> None:
        with self._db:
            self._db.execute(
                "INSERT INTO products VALUES (?, ?, ?, ?)",
                (product.sku, product.name, product.price, product.stock),
            )

    def get(self, sku: str) -> Product:
        row = self._db.execute("SELECT * FROM products WHERE sku = ?", (sku,)).fetchone()
        if row is None:
            raise KeyError(sku)
        return Product(*row)

    def reserve(self, sku: str, quantity: int) -> None:
        if quantity < 1:
            raise ValueError("quantity must be at least 1")
        with self._db:
            cursor = self._db.execute(
                "UPDATE products SET stock = stock - ? WHERE sku = ? AND stock >= ?",
                (quantity, sku, quantity),
            )
            if cursor.rowcount == 0:
                raise OutOfStock(sku)
