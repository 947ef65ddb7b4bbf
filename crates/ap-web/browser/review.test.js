// A large change, which the page fetches in parts.

import assert from "node:assert/strict";
import { test } from "node:test";

import { PHONE, press, shows, visit } from "./visit.js";

/**
 * Opens the review once "first" has landed two long files. "second" then waits to be released, and
 * adds a third.
 * @param {import("node:test").TestContext} t
 * @param {import("playwright-core").BrowserContextOptions} options
 */
async function review(t, options = {}) {
  const { stage, page } = await visit(t, { first: "Count", second: "Name them" }, options);
  stage.script(
    "implementer",
    `count() { n=0; while [ $n -lt 5000 ]; do n=$((n + 1)); echo "$1 $n"; done; }
     if [ $AP_TASK = first ]; then count apple >a.txt; count pear >b.txt; exit; fi
     until [ -e "\${0%/*}/second" ]; do [ -e "$0" ] || exit 1; sleep 0.05; done
     echo "fruit" >c.txt`,
  );
  await press(page, "Approve and start");
  await page.getByRole("link", { name: "Review", exact: true }).click();
  await shows(page, ".line", "apple 1");
  return { stage, page };
}

test("a link to a far line holds, and a half-written comment stays through an update", async (t) => {
  const { stage, page } = await review(t, PHONE);
  const file = await page.locator("[data-path='b.txt']").getAttribute("id");
  await page.goto(`${page.url()}#${file}-new4321`);
  const line = page.locator(".line[aria-current]", { hasText: "pear 4321" });
  await line.waitFor();
  const top = (await line.boundingBox())?.y ?? -1;
  assert.ok(top > 0 && top < PHONE.viewport.height, `the line is at ${top}`);

  await line.locator("a").tap();
  await page.keyboard.type("Too ma");
  stage.release("second");
  await shows(page, "#toolbar", "3 files");
  await page.keyboard.type("ny");
  await page.locator(".line + form").getByRole("button", { name: "Add the comment" }).tap();
  await shows(page, ".line[aria-current] + div.note", "Too many");
  assert.equal(await page.locator("form.note").count(), 0);
});

test("files are filtered, marked as read for good, and fetched whole for a search", async (t) => {
  const { page } = await review(t);
  await page.keyboard.press("Control+f");
  await shows(page, ".line", "pear 5000");

  await page.getByLabel("Filter the files").fill("B.t");
  await press(page, "Read");
  await shows(page, "#files-read", "1 of 2");
  assert.equal(await page.locator(".file:visible").count(), 1);
  await page.goto(page.url());
  assert.equal(await page.locator(".file:not([open])").getAttribute("data-path"), "b.txt");
});

test("dropping a task and starting the next goal each lead on to the right page", async (t) => {
  const { stage, page } = await visit(t, { walls: "Paint the walls", roof: "Paint the roof" });
  ["walls", "roof"].forEach((task) => stage.release(task));
  await press(page, "Approve and start");
  await shows(page, "#branch", "Ready to merge");
  await page.locator("#task-roof a").click();
  await press(page, "Drop the task");
  await press(page, "Yes, drop it");
  await shows(page, ".heading", "1 of 1 task");
  await shows(page, "#branch", "Ready to merge");

  stage.script("architect", 'while [ -e "$0" ]; do sleep 0.05; done');
  await page.getByLabel("What should be built?").fill("Paint the fence");
  await press(page, "Start the run");
  await shows(page, "h1", "Paint the fence");
});
