import assert from "node:assert/strict";
import { test } from "node:test";
import * as html from "../src/html.js";

test("escapes markup", () => {
  assert.equal(html.escapeHtml('<a b="c">'), "&#60;a b=&#34;c&#34;&#62;");
});
