import assert from "node:assert/strict";
import { test } from "node:test";
import * as query from "../src/query.js";

test("parses a query", () => {
  assert.deepEqual(query.parseQuery("?q=a+b&page=2"), { q: "a b", page: "2" });
});
