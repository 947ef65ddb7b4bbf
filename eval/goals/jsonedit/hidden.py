import json
from typing import Any

from blackbox import ProgramTest


def op(name: str, path: str, **rest: object) -> dict[str, object]:
    return {"op": name, "path": path, **{key.rstrip("_"): value for key, value in rest.items()}}


class JsoneditTest(ProgramTest):
    program = "jsonedit.js"

    def files(self, *documents: object) -> list[str]:
        return [self.write(f"{n}.json", json.dumps(value)) for n, value in enumerate(documents)]

    def result(self, command: str, *documents: object) -> Any:
        return json.loads(self.output(command, *self.files(*documents)))

    def test_get(self) -> None:
        document = {"a/b": {"~1": [1, None]}, "": "blank"}
        for pointer, value in (("", document), ("/a~1b/~01/1", None), ("/", "blank")):
            printed = self.output("get", "-", pointer, stdin=json.dumps(document))
            self.assertEqual(json.loads(printed), value)

    def test_get_nowhere(self) -> None:
        for pointer in ("/a/2", "/a/01", "/a/-", "/a/length", "/constructor", "/b/0"):
            self.error(1, "get", "-", pointer, stdin='{"a": [1, 2], "b": "text"}')

    def test_add_remove_replace(self) -> None:
        patch = [
            op("add", "/a/0", value=5),
            op("add", "/a/-", value=None),
            op("remove", "/a/1"),
            op("replace", "/b", value=[]),
        ]
        self.assertEqual(
            self.result("patch", {"a": [1, 2], "b": 1}, patch), {"a": [5, 2, None], "b": []}
        )
        self.assertEqual(self.result("patch", {}, [op("replace", "", value=7)]), 7)

    def test_move(self) -> None:
        self.assertEqual(self.result("patch", [1, 2, 3], [op("move", "/2", from_="/0")]), [2, 3, 1])
        self.assertEqual(self.result("patch", {"a": 1}, [op("move", "/ab", from_="/a")]), {"ab": 1})

    def test_a_copy_is_separate(self) -> None:
        patch = [op("copy", "/b", from_="/a"), op("add", "/b/-", value=1)]
        self.assertEqual(self.result("patch", {"a": []}, patch), {"a": [], "b": [1]})

    def test_key_order_does_not_matter(self) -> None:
        patch = [op("test", "", value={"b": 2, "a": 1})]
        self.assertEqual(self.result("patch", {"a": 1, "b": 2}, patch), {"a": 1, "b": 2})

    def test_failed_operations(self) -> None:
        for bad in (
            op("test", "/a", value={}),
            op("add", "/a/1", value=1),
            op("add", "/x/y", value=1),
            op("add", "/x"),
            op("replace", "/x", value=1),
            op("move", "/b/c", from_="/b"),
            op("swap", "/a"),
        ):
            files = self.files({"a": []}, [op("add", "/b", value={}), bad])
            self.assertIn("operation 2", self.error(1, "patch", *files))

    def test_merge(self) -> None:
        first = {"a": {"b": None, "d": {"e": None}}, "list": [None]}
        merged = self.result("merge", {"a": {"b": 1, "c": 2}, "list": [1, 2]}, first, {"f": 3})
        self.assertEqual(merged, {"a": {"c": 2, "d": {}}, "list": [None], "f": 3})
        self.assertEqual(self.result("merge", [1], {"a": 1}), {"a": 1})

    def test_special_keys(self) -> None:
        document = {"__proto__": {"a": 1}}
        self.assertEqual(self.result("merge", {}, document), document)
        self.assertEqual(
            self.result("patch", {}, [op("add", "/__proto__", value={"a": 1})]), document
        )

    def test_diffs_apply(self) -> None:
        for old, new in (
            ({"a/~": 1, "b": [1, 2, 3, 4]}, {"a/~": None, "b": [4], "constructor": 1}),
            ([1, 1], [1, 1, 1, [2]]),
            ({"a": []}, {"a": {}}),
            (None, "text"),
        ):
            self.assertEqual(self.result("patch", old, self.result("diff", old, new)), new)

    def test_diffs_are_small(self) -> None:
        self.assertEqual(self.result("diff", {"a": 1, "b": 2}, {"b": 2, "a": 1}), [])
        self.assertEqual(self.result("diff", [1, 2, 3], [1, 3]), [op("remove", "/1")])
        self.assertEqual(self.result("diff", [1, 2], [5, 1, 2]), [op("add", "/0", value=5)])
        patch = self.result("diff", {"a": [{"b": 1, "c": 2}]}, {"a": [{"b": 5, "c": 2}]})
        self.assertEqual([step["path"] for step in patch], ["/a/0/b"])

    def test_bad_input(self) -> None:
        self.error(2, "get", "missing.json", "")
        self.error(2, "get", "-", "", stdin="{")
        self.error(2, "shuffle")
