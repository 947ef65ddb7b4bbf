import csv
import io

from blackbox import ProgramTest


class SheetTest(ProgramTest):
    program = "sheet.py"

    def evaluate(self, *rows: list[str]) -> list[list[str]]:
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return list(csv.reader(self.lines(self.write("in.csv", text.getvalue()))))

    def check(self, values: dict[str, str], *above: list[str]) -> None:
        """Puts the formulas in one row below the others."""
        self.assertEqual(self.evaluate(*above, list(values))[-1], list(values.values()))

    def test_plain_cells_stay(self) -> None:
        rows = [["1.50", "a, b", "", "007"], ["茶"]]
        self.assertEqual(self.evaluate(*rows), rows)

    def test_precedence(self) -> None:
        self.check({"=1+2*3": "7", "= (1 + 2) * 3": "9", "=8-3-2": "3", "=8/4/2": "1"})

    def test_powers_and_signs(self) -> None:
        self.check({"=2^3^2": "512", "=-2^2": "4", "=2^-1": "0.5", "=1--1": "2"})

    def test_printing(self) -> None:
        self.check({"=0.1+0.2": "0.3", "=2/3": "0.666667", "=-1/10^9": "0", "=10^7": "10000000"})

    def test_text_and_comparisons(self) -> None:
        self.check(
            {'="a, "&1+1&Z9': "a, 2", "=1+1>=2": "1", '="a"<>"a"': "0", '="a"&"b"="ab"': "1"}
        )

    def test_references(self) -> None:
        wide = [*[""] * 26, "5"]
        self.check({"=aa1*B2": "15", "=C2+1": "3", "=2": "2", "=Z99": "0"}, wide)

    def test_functions(self) -> None:
        self.check(
            {
                "=SUM(A1:C2, 10)": "13",
                "=min(A1:C2)": "-2",
                "=MAX(A1:A2)*2": "8",
                "=AVERAGE(A1:C2)": "1",
                "=COUNT(A1:C2)": "3",
                "=MAX(B1:C1)": "0",
                "=AVERAGE(B1:C1)": "#DIV/0!",
            },
            ["1", "tea", ""],
            ["=2*2", "-2"],
        )

    def test_if_is_lazy(self) -> None:
        self.check({"=IF(0, A1, 5)": "5", '=IF(1<2, "yes", 1/0)': "yes", "=IF(1/0,1,2)": "#DIV/0!"})

    def test_errors(self) -> None:
        self.check(
            {'="a"+1': "#VALUE!", "=NOPE(1)": "#NAME?", "=1+": "#SYNTAX!", "=(1": "#SYNTAX!"}
        )
        self.check({"=2**3": "#SYNTAX!", "=1 2": "#SYNTAX!"})

    def test_errors_spread(self) -> None:
        self.check({"=A1+1": "#DIV/0!", "=SUM(A1:B1)": "#DIV/0!", "=B1": "2"}, ["=1/0", "2"])

    def test_cycles(self) -> None:
        self.check(
            {"=B1": "#CYCLE!", "=A1": "#CYCLE!", "=A1+1": "#CYCLE!", "=E1+E1": "2", "=1": "1"}
        )

    def test_long_chains(self) -> None:
        rows = [[f"=A{row + 1}+1", f"=B{row - 1}+1" if row > 1 else "1"] for row in range(1, 5001)]
        values = self.evaluate(*rows)
        self.assertEqual((values[0][0], values[-1][1]), ("5000", "5000"))

    def test_missing_file(self) -> None:
        self.error(2, "missing.csv")
