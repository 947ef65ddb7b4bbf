// The dashboard in real Chromium, with real runs behind it.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { launch } from "./chromium.js";
import { Stage } from "./stage.js";

/** @typedef {import("playwright-core").Page} Page */

const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
const browser = await launch();
after(() => browser.close());

/**
 * Opens the page of a run that waits for approval. The test fails if a script throws, or if a page
 * breaks its own content security policy.
 * @param {import("node:test").TestContext} t
 * @param {Record<string, string>} titles
 * @param {import("playwright-core").BrowserContextOptions} options
 */
async function visit(t, titles, options = {}) {
  const stage = new Stage();
  const context = await browser.newContext(options);
  /** @type {string[]} */
  const errors = [];
  t.after(async () => {
    await context.close();
    await stage.close();
    assert.deepEqual(errors, []);
  });
  context.setDefaultTimeout(90_000);
  context.on("weberror", (error) => errors.push(error.error().message));
  context.on(
    "console",
    (line) => line.text().includes("Security Policy") && errors.push(line.text()),
  );
  stage.propose(titles);
  const link = await stage.serve();
  const page = await context.newPage();
  await page.goto(link.href);
  await page.getByRole("link", { name: "Read the plan" }).click();
  await page.waitForURL("**/p/*");
  return { stage, page, link };
}

/**
 * @param {Page} page
 * @param {string} name
 */
function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string} text
 */
function shows(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

test("a run is approved, followed, paused, resumed and answered without a reload", async (t) => {
  const { stage, page, link } = await visit(t, {
    walls: "刷墙",
    roof: "Paint the roof",
    ask: "Paint the door",
  });
  let loads = 0;
  page.on("load", () => loads++);

  await press(page, "Approve and start");
  await shows(page, "#now", "Working on walls");
  await shows(page, ".ask", "Which colour?");

  await press(page, "Pause");
  await shows(page, ".heading", "Paused");
  await page.locator("#now").waitFor({ state: "detached" });
  assert.equal(stage.status().should_run, false);
  await press(page, "Resume");
  await shows(page, "#now", "Working on roof");

  const answer = page.getByLabel("Your answer");
  await answer.fill("teal青");
  await answer.press("ArrowLeft");
  stage.release("walls");
  await shows(page, "#task-walls", "Reviewed and landed");
  await page.keyboard.type(",");

  await stage.stopServing();
  await page.locator("#offline").waitFor();
  await page.keyboard.type(" ");
  stage.release("roof");
  await stage.serve(link.port);
  await shows(page, "#task-roof", "Reviewed and landed");
  await page.locator("#offline").waitFor({ state: "hidden" });
  await page.keyboard.press("End");
  await page.keyboard.insertText("色");
  assert.equal(await answer.inputValue(), "teal, 青色");

  stage.release("ask");
  await press(page, "Answer and retry");
  await shows(page, "#now", "Read the report");
  assert.equal(stage.status().status, "completed");
  assert.equal(loads, 0);
});

test("a draft outlives a refusal, a dead server and a reload, but not its sending", async (t) => {
  const { stage, page, link } = await visit(t, { walls: "Paint the walls" });
  const [title, after] = [page.getByLabel("Title"), page.getByLabel("Ids of the tasks")];
  await page.getByText("Add a task").click();
  await title.fill("Paint the fence");
  await after.fill("nothing");
  await press(page, "Add the task");
  await shows(page, "#messages", "not in the plan");

  await stage.stopServing();
  await press(page, "Add the task");
  await shows(page, "#messages", "cannot be reached");
  await stage.serve(link.port);
  await page.reload();
  assert.equal(await title.inputValue(), "Paint the fence");

  await after.fill("walls");
  await press(page, "Add the task");
  await shows(page, "#tasks", "Paint the fence");
  await page.reload();
  assert.equal(await title.inputValue(), "");
});

test("a plan that changes under its reader's eyes says so", async (t) => {
  const { page } = await visit(t, { walls: "Paint the walls" });
  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.getByText("Add a task").click();
  await other.getByLabel("Title").fill("Paint the fence");
  await press(other, "Add the task");
  await page.bringToFront();
  await shows(page, "#messages", "The plan has just changed");
  await shows(page, "#tasks", "Paint the fence");
});

test("forms work without JavaScript", async (t) => {
  const { stage, page } = await visit(
    t,
    { walls: "Paint the walls" },
    { javaScriptEnabled: false },
  );
  await press(page, "Approve and start");
  await shows(page, ".heading", "Running");
  await press(page, "Pause");
  await shows(page, ".heading", "Paused");
  assert.equal(stage.status().should_run, false);
});

test("a link from another site opens for a browser that has signed in, and only for it", async (t) => {
  const { page, link } = await visit(t, { walls: "Paint the walls" });
  const task = `${page.url()}/t/walls`;
  const stranger = await browser.newPage();
  t.after(() => stranger.close());
  for (const visitor of [page, stranger]) {
    await visitor.goto(`data:text/html,<a href="${task}">Open</a>`);
    await visitor.getByText("Open").click();
  }
  await shows(page, "h1", "Paint the walls");

  await stranger.getByLabel("Token").fill(link.searchParams.get("token") ?? "");
  await press(stranger, "Sign in");
  await shows(stranger, "h1", "Paint the walls");
  assert.equal(stranger.url(), task);
});

test("on a phone every page fits, every control is named, and buttons suit a thumb", async (t) => {
  const titles = {
    walls: `${"很长的标题".repeat(12)}${"x".repeat(90)}`,
    ask: "<b>Paint</b> the door",
  };
  const { stage, page, link } = await visit(t, titles, PHONE);
  const run = page.url();
  stage.release("walls");
  await press(page, "Approve and start");
  await shows(page, "#task-walls", "Reviewed and landed");
  await shows(page, ".ask", "<b>Paint</b> the door");

  const tabs = ["", "/timeline", "/cost", "/notes", "/report", "/runs", "/t/walls", "/t/ask"];
  for (const address of [link.origin, ...tabs.map((tab) => run + tab)]) {
    await page.goto(address);
    const { width, small } = await page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      small: [...document.querySelectorAll("button, .button, summary, .tabs a, .tasks a")]
        .filter(
          (control) => control.checkVisibility() && control.getBoundingClientRect().height < 44,
        )
        .map((control) => control.textContent),
    }));
    assert.deepEqual({ width, small }, { width: 390, small: [] }, address);
    const outline = await page.locator("body").ariaSnapshot();
    assert.doesNotMatch(outline, /- '?(button|textbox|img)'?:?$/m, address);
  }
});
