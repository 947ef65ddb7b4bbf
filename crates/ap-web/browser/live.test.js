// A page that changes under its reader's finger, eyes and keyboard.

import assert from "node:assert/strict";
import { test } from "node:test";

import { PHONE, press, shows, visit } from "./visit.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * Taps a button, and then in the very moment of the redraw whichever has taken its place.
 * @param {Page} page
 * @param {string} selector
 */
async function doubleTap(page, selector) {
  await page.locator(`${selector}:not([aria-disabled])`).first().waitFor();
  await page.evaluate(async (selector) => {
    const button = () => /** @type {HTMLElement} */ (document.querySelector(selector));
    const first = button();
    first.click();
    await new Promise((redrawn) => {
      const observer = new MutationObserver(() => first.isConnected || redrawn(observer));
      observer.observe(document.body, { childList: true, subtree: true });
    });
    button().click();
  }, selector);
  assert.equal(await page.locator("form[aria-busy]").count(), 0);
}

test("a double tap is one action, and skipping says what follows and asks again", async (t) => {
  const titles = { ask1: "Door", ask2: "Gate", ask3: "Fence", walls: "Walls" };
  const { stage, page } = await visit(t, titles, PHONE);
  await press(page, "Approve and start");
  await shows(page, ".tabs .badge", "3");
  await doubleTap(page, ".heading button");
  assert.equal(stage.status().should_run, false);
  await doubleTap(page, ".ask button[value=retry]");
  assert.equal(stage.status().questions.length, 2);

  await page.getByRole("button", { name: "Skip", exact: true }).first().tap();
  await shows(page, ":popover-open", "will not be built");
  assert.equal(stage.status().questions.length, 2);
  await press(page, "Yes, skip");
  await shows(page, "#tasks", "Skipped");
});

test("a task whose reply was lost is added once, however often it is sent", async (t) => {
  const { stage, page } = await visit(t, { walls: "Paint the walls" });
  await page.evaluate(() => {
    const send = fetch;
    window.fetch = async (address, options) => {
      const reply = await send(address, options);
      if (options?.method === "POST") throw new Error("the reply is lost");
      return reply;
    };
  });
  await page.getByText("Add a task").click();
  await page.getByLabel("Title").fill("Paint the fence");
  await press(page, "Add the task");
  await shows(page, "#tasks", "Paint the fence");
  await page.reload();
  await press(page, "Add the task");
  await shows(page, "#messages", "Added");
  assert.equal(stage.status().tasks.length, 2);
});

test("a gate's output is live, and what is being read of it stays where it is", async (t) => {
  // More than a page of the log at once, and then 20 lines a second.
  const flood = `i=0; while :; do i=$((i + 1)); echo "line $i ${"青".repeat(30)}"; [ $i -lt 2000 ] || sleep 0.05; done`;
  const { stage, page } = await visit(t, { walls: "Paint the walls" }, {}, { checks: [flood] });
  stage.release("walls");
  await press(page, "Approve and start");
  await shows(page, "#task-walls", "Being checked");
  await page.locator("#task-walls a").click();

  /** @param {import("playwright-core").Locator} text */
  async function grows(text) {
    const last = [...((await text.textContent()) ?? "").matchAll(/line (\d+)/g)].at(-1);
    await text.filter({ hasText: `line ${Number(last?.[1]) + 30} ` }).waitFor();
  }
  await shows(page, ".output", "line 2");
  await grows(page.locator(".output"));

  await page.getByRole("link", { name: /^Check: / }).click();
  const log = page.locator(".log");
  await log.evaluate((text) => text.scrollTo(0, 500));
  const start = () => log.evaluate((text) => [text.scrollTop, text.textContent?.slice(0, 20)]);
  const before = await start();
  await grows(log);
  assert.deepEqual(await start(), before);

  const selected = await log.evaluate((text) => {
    const part = /** @type {Node} */ (text.firstChild);
    getSelection()?.setBaseAndExtent(part, 0, part, 20);
    text.scrollTo(0, text.scrollHeight);
    return String(getSelection());
  });
  await grows(log);
  assert.equal(await page.evaluate(() => String(getSelection())), selected);
  const numbers = [...((await log.textContent()) ?? "").matchAll(/^line (\d+) 青{30}$/gm)];
  assert.ok(numbers.every(([, number], at) => Number(number) === Number(numbers[0][1]) + at));
});

test("one task of 200 is found by keyboard, and Back leads to the same place", async (t) => {
  const titles = Array.from({ length: 200 }, (_, at) => [`t${at + 1}`, `Plank ${at + 1}.`]);
  const { stage, page } = await visit(t, Object.fromEntries(titles));
  await press(page, "Approve and start");
  await page.locator(".group summary", { hasText: "Pending" }).click();
  await shows(page, "#now", "Working on t4");
  const plank = page.locator("#task-t150 a");
  await plank.scrollIntoViewIfNeeded();
  const top = await page.evaluate(() => scrollY);
  await plank.click();
  await shows(page, "h1", "Plank 150");
  await page.goBack();
  await page.locator("#task-t150 a:focus").waitFor();
  assert.equal(await page.evaluate(() => scrollY), top);

  await page.keyboard.press("/");
  await page.keyboard.type("plank 107");
  await page.keyboard.press("Enter");
  await shows(page, "h1", "Plank 107");
  await page.goBack();
  await shows(page, "#tasks", "1 of 200 tasks");

  // A task that lands moves to another group, and takes the focus along.
  await page.getByLabel("Find a task").fill("");
  await page.locator(".group #task-t1 a").focus();
  stage.release("t1");
  await shows(page, "#task-t1 a:focus", "Reviewed and landed");
  await page.keyboard.press("ArrowUp");
  await shows(page, "summary:focus", "Reviewed and landed");
});
