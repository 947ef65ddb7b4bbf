import json

from blackbox import ProgramTest

SALES = """item,shop name,price
tea,North End,10
Teapot,South,9.5
mug,North End,
jam,South,100
bun,East,9.50
"""


class CsvqTest(ProgramTest):
    program = "csvq.py"

    def query(self, *options: str, table: str = SALES) -> list[str]:
        return self.lines(self.write("in.csv", table), *options)

    def items(self, *options: str) -> list[str]:
        return self.query("--select", "item", *options)[1:]

    def test_files_as_saved(self) -> None:
        table = '\ufeffa,b\r\n"x, ""y""",茶\r\n\r\n"1\n2","z"\r\n'
        expected = ["a,b", '"x, ""y""",茶', '"1', '2",z']
        self.assertEqual(self.query("--select", "a,b", table=table), expected)

    def test_standard_input(self) -> None:
        self.assertEqual(self.lines("-", "--select", "b,a", stdin="a,b\n1,2\n"), ["b,a", "2,1"])

    def test_where_compares_numbers(self) -> None:
        self.assertEqual(self.items("--where", "price >= 10"), ["tea", "jam"])
        self.assertEqual(self.items("--where", "price = 9.5"), ["Teapot", "bun"])

    def test_where_compares_text(self) -> None:
        self.assertEqual(self.items("--where", "item ~ TEA"), ["tea", "Teapot"])
        both = ["--where", "shop name = North End", "--where", "item != tea"]
        self.assertEqual(self.items(*both), ["mug"])

    def test_sort_by_number(self) -> None:
        self.assertEqual(self.items("--sort", "price"), ["Teapot", "bun", "tea", "jam", "mug"])
        self.assertEqual(self.items("--sort", "price:desc"), ["jam", "tea", "Teapot", "bun", "mug"])

    def test_sort_by_several_then_limit(self) -> None:
        options = ["--limit", "3", "--sort", "shop name:desc", "--sort", "price:desc"]
        self.assertEqual(self.items(*options), ["jam", "Teapot", "tea"])
        self.assertEqual(self.query("--limit", "0"), ["item,shop name,price"])

    def test_mixed_column_sorts_as_text(self) -> None:
        self.assertEqual(self.query("--sort", "a", table="a\n9\nx\n10\n"), ["a", "10", "9", "x"])

    def test_groups(self) -> None:
        self.assertEqual(
            self.query("--group", "shop name", "--agg", "count", "--agg", "avg:price"),
            ["shop name,count,avg_price", "North End,2,10", "South,2,54.75", "East,1,9.5"],
        )

    def test_sort_by_aggregate(self) -> None:
        rows = self.query("--sort", "max_price:desc", "--group", "shop name", "--agg", "max:price")
        self.assertEqual(rows[1:], ["South,100", "North End,10", "East,9.5"])

    def test_exact_arithmetic(self) -> None:
        options = ["--agg", "sum:a", "--agg", "avg:b", "--agg", "min:c"]
        rows = self.query(*options, table="a,b,c\n0.1,0.12,\n0.2,0.13,\n")
        self.assertEqual(rows, ["sum_a,avg_b,min_c", "0.3,0.13,"])

    def test_json(self) -> None:
        rows = self.query("--where", "item = jam", "--format", "json", "--select", "item,price")
        self.assertEqual(json.loads("".join(rows)), [{"item": "jam", "price": "100"}])

    def test_errors(self) -> None:
        self.error(2, "missing.csv")
        self.error(2, "-", "--agg", "sum:item", stdin=SALES)
        self.assertIn("colour", self.error(2, "-", "--where", "colour = red", stdin="a,b\n"))
        self.assertIn("line 3", self.error(2, "-", stdin="a,b\n1,2\n3\n"))
