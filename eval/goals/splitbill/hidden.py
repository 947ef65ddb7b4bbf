from blackbox import ProgramTest

HEADER = "date,payer,amount,what,for\n"


class SplitbillTest(ProgramTest):
    program = "splitbill.py"

    def setUp(self) -> None:
        super().setUp()
        self.output("join", "red", "blue", "green")

    def test_people(self) -> None:
        self.error(2, "join", "teal", "red")
        self.assertEqual(self.lines("people"), ["blue", "green", "red"])

    def test_another_file(self) -> None:
        self.output("--file", "trip.json", "join", "teal")
        self.assertEqual(self.lines("--file", "trip.json", "balances"), ["teal 0.00"])

    def test_leftover_cents(self) -> None:
        self.output("spend", "red", "10.01", "Soap")
        self.assertEqual(self.lines("balances"), ["blue -3.34", "green -3.34", "red 6.68"])

    def test_shares(self) -> None:
        self.output("spend", "blue", "1", "Gas", "--for", "red:2,green")
        self.assertEqual(self.lines("balances"), ["blue 1.00", "green -0.34", "red -0.66"])

    def test_newcomers_owe_nothing_for_the_past(self) -> None:
        self.output("spend", "red", "0.3", "Salt")
        self.output("join", "amber")
        self.assertEqual(self.lines("balances")[:2], ["amber 0.00", "blue -0.10"])

    def test_repayment(self) -> None:
        self.output("spend", "red", "30", "Shop")
        self.output("pay", "blue", "red", "10")
        self.assertEqual(self.lines("balances"), ["blue 0.00", "green -10.00", "red 10.00"])

    def test_numbers_are_not_reused(self) -> None:
        self.assertEqual(self.lines("spend", "red", "30", "Shop"), ["1"])
        self.output("remove", "1")
        self.assertEqual(self.lines("balances"), ["blue 0.00", "green 0.00", "red 0.00"])
        self.assertEqual(self.lines("pay", "blue", "red", "1"), ["2"])
        self.error(2, "remove", "1")

    def test_log(self) -> None:
        self.output("pay", "blue", "red", "10", "--on", "2024-04-02")
        self.output("spend", "red", "30", "Weekly shop", "--on", "2024-03-01")
        entries = ["2 2024-03-01 red 30.00 Weekly shop", "1 2024-04-02 blue 10.00 -> red"]
        self.assertEqual(self.lines("log"), entries)
        self.assertEqual(self.lines("log", "--month", "2024-04"), entries[1:])

    def test_settle(self) -> None:
        self.assertEqual(self.lines("settle"), [])
        self.output("join", "amber")
        self.output("spend", "red", "6", "Tea", "--for", "blue")
        self.output("spend", "amber", "1", "Jam", "--for", "blue")
        self.output("spend", "amber", "4", "Ham", "--for", "green")
        payments = ["blue -> red 6.00", "green -> amber 4.00", "blue -> amber 1.00"]
        self.assertEqual(self.lines("settle"), payments)
        self.assertEqual(self.lines("settle"), payments)

    def test_import(self) -> None:
        rows = '2024-03-01,red,3,"Tea, loose",\n2024-03-02,blue,4,Gas,"red:3,green"\n'
        name = self.write("in.csv", "\ufeff" + HEADER + rows)
        self.assertEqual(self.lines("import", name), ["imported 2"])
        self.assertEqual(self.lines("log")[0], "1 2024-03-01 red 3.00 Tea, loose")
        self.assertEqual(self.lines("balances"), ["blue 3.00", "green -2.00", "red -1.00"])

    def test_import_is_all_or_nothing(self) -> None:
        name = self.write("in.csv", HEADER + "2024-03-01,red,3,Tea,\n2024-03-02,teal,4,Gas,\n")
        self.assertIn("line 3", self.error(2, "import", name))
        self.assertEqual(self.lines("log"), [])

    def test_bad_input(self) -> None:
        for amount in ("0", "1.234", "nan", "ten"):
            self.error(2, "spend", "red", amount, "Tea")
        self.error(2, "spend", "red", "1", "Tea", "--for", "blue:0")
        self.error(2, "spend", "red", "1", "Tea", "--on", "2024-02-30")
        self.error(2, "pay", "red", "red", "1")
        self.assertEqual(self.lines("log"), [])

    def test_damaged_file_is_kept(self) -> None:
        self.write("splitbill.json", '{"peo')
        self.error(2, "join", "teal")
        self.assertEqual((self.folder / "splitbill.json").read_text(), '{"peo')
