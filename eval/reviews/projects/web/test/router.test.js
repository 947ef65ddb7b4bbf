import assert from "node:assert/strict";
import { test } from "node:test";
import { Router } from "../src/router.js";

test("finds a route by its path", () => {
  const router = new Router();
  router.add("/about", "about");
  assert.equal(router.match("/about")?.name, "about");
  assert.equal(router.match("/other"), null);
});
