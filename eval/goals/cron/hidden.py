from blackbox import ProgramTest

FRIDAY = "2024-03-01T09:30"


class CronTest(ProgramTest):
    program = "cronnext.py"

    def times(self, expression: str, count: int, after: str = FRIDAY) -> list[str]:
        return self.lines("next", expression, "--after", after, "--count", str(count))

    def days(self, expression: str, count: int, after: str = FRIDAY) -> list[str]:
        return [time[5:10] for time in self.times(expression, count, after)]

    def test_strictly_after(self) -> None:
        self.assertEqual(self.lines("next", "30 9 * * *", "--after", FRIDAY), ["2024-03-02T09:30"])
        self.assertEqual(self.times("* * * * *", 1, "2024-12-31T23:59"), ["2025-01-01T00:00"])

    def test_lists_and_steps(self) -> None:
        clock = [time[11:] for time in self.times("5,10-30/20,50/7 10 * * *", 6)]
        self.assertEqual(clock, ["10:05", "10:10", "10:30", "10:50", "10:57", "10:05"])

    def test_steps_start_at_the_first_value(self) -> None:
        self.assertEqual(self.days("0 0 */15 * *", 3), ["03-16", "03-31", "04-01"])

    def test_names(self) -> None:
        self.assertEqual(self.days("0 0 * Apr-MAY tue-wed", 3), ["04-02", "04-03", "04-09"])

    def test_seven_is_sunday(self) -> None:
        self.assertEqual(self.days("0 0 * * 6-7", 3), ["03-02", "03-03", "03-09"])

    def test_either_day_field(self) -> None:
        self.assertEqual(self.days("0 0 13 * fri", 3), ["03-08", "03-13", "03-15"])
        self.assertEqual(self.days("0 0 */10 * fri", 2), ["03-08", "03-11"])

    def test_last_day(self) -> None:
        days = self.days("0 0 15,L * *", 3, "2024-01-20T00:00")
        self.assertEqual(days, ["01-31", "02-15", "02-29"])

    def test_shorthands(self) -> None:
        for name, time in (
            ("@hourly", "2024-03-01T10:00"),
            ("@daily", "2024-03-02T00:00"),
            ("@weekly", "2024-03-03T00:00"),
            ("@monthly", "2024-04-01T00:00"),
            ("@yearly", "2025-01-01T00:00"),
        ):
            self.assertEqual(self.times(name, 1), [time])

    def test_rare_and_never(self) -> None:
        self.assertEqual(self.times("0 0 29 2 *", 1, "2096-03-01T00:00"), ["2104-02-29T00:00"])
        self.error(1, "next", "0 0 30 2 *", "--after", FRIDAY)

    def test_bad_input(self) -> None:
        for bad in ("* * * *", "60 * * * *", "* * 0 * *", "9-5 * * * *", "*/0 * * * *", "@often"):
            self.error(2, "next", bad, "--after", FRIDAY)
        self.error(2, "next", "@daily", "--after", "2024-02-30T00:00")

    def test_agenda(self) -> None:
        table = "# jobs\nMAILTO=\n\n*/30 * * * *  sync  --to=a\n@hourly mail\n0 0 30 2 * never\n"
        window = ["--after", FRIDAY, "--until", "2024-03-01T10:30"]
        runs = [run[11:] for run in self.lines("agenda", self.write("tab", table), *window)]
        self.assertEqual(runs, ["10:00 sync  --to=a", "10:00 mail", "10:30 sync  --to=a"])

    def test_agenda_names_a_bad_line(self) -> None:
        table = self.write("tab", "@hourly mail\n\n0 24 * * * late\n")
        window = ["--after", FRIDAY, "--until", "2024-03-02T00:00"]
        self.assertIn("line 3", self.error(2, "agenda", table, *window))
