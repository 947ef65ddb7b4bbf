// The dashboard in real Chromium, with real runs behind it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { browser, PHONE, press, shows, visit } from "./visit.js";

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
  const [title, after] = [page.getByLabel("Title"), page.getByRole("checkbox", { name: "walls" })];
  await page.getByText("Add a task").click();
  await title.fill(" ");
  await after.check();
  await press(page, "Add the task");
  await shows(page, "#messages", "title");

  await title.fill("Paint the fence");
  await stage.stopServing();
  await press(page, "Add the task");
  await shows(page, "#messages", "cannot be reached");
  await stage.serve(link.port);
  await page.reload();
  assert.equal(await title.inputValue(), "Paint the fence");

  await press(page, "Add the task");
  await shows(page, "#task-task-2 .names", "After walls");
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

test("times are in the reader's zone, also after a live update", async (t) => {
  const { page } = await visit(t, { walls: "Paint the walls" }, { timezoneId: "Asia/Kathmandu" });
  const started = page.locator(".facts time");
  const ahead = (5 * 60 + 45) * 60_000;
  const moment = Date.parse((await started.getAttribute("datetime")) ?? "");
  const clock = new Date(moment + ahead).toISOString().slice(11, 16);
  await shows(page, ".facts time", clock);
  await press(page, "Approve and start");
  await shows(page, ".heading", "Running");
  assert.ok((await started.textContent())?.endsWith(clock));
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
  const task = `${page.url()}/t/walls?file=a#change`;
  // A notification's link holds neither the token nor the secret root.
  const notified = task.replace(/\/s\/\w+/, "");
  const stranger = await browser.newPage();
  t.after(() => stranger.close());
  for (const visitor of [page, stranger]) {
    await visitor.goto(`data:text/html,${encodeURIComponent(`<a href="${notified}">Open</a>`)}`);
    await visitor.getByText("Open").click();
  }
  await shows(page, "h1", "Paint the walls");

  await stranger.getByLabel("Token").fill(link.href);
  await press(stranger, "Sign in");
  await shows(stranger, "h1", "Paint the walls");
  assert.equal(stranger.url(), task);
});

/**
 * A development server on another port of the dashboard's host, which keeps all that it is sent.
 * @param {import("node:test").TestContext} t
 */
async function neighbour(t) {
  /** @type {string[]} */
  const received = [];
  const server = createServer((request, response) => {
    received.push(JSON.stringify([request.url, request.headers]));
    response.setHeader("content-type", "text/html");
    response.end("<h1>Next door</h1>");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { origin: `http://127.0.0.1:${port}`, received };
}

test("a server on another port is sent nothing that opens the dashboard", async (t) => {
  const { origin, received } = await neighbour(t);
  const description = `See [the preview](${origin}/preview).`;
  const { page, link } = await visit(t, { walls: "Paint the walls" }, {}, { description });
  const [, , root, ...documented] = new URL(page.url()).pathname.split("/");
  const cookies = await page.context().cookies();
  assert.equal(cookies.length, 1);

  // An agent's text can link there from a page whose own address holds the root.
  await page.goto(`${page.url()}/t/walls`);
  await page.getByRole("link", { name: "the preview" }).click();
  await shows(page, "h1", "Next door");
  for (const path of ["", "s/", documented.join("/")]) await page.goto(`${origin}/${path}`);
  const readable = await page.evaluate(() =>
    JSON.stringify([document.cookie, document.referrer, { ...localStorage }]),
  );

  assert.ok(received.length >= 4);
  for (const secret of [root, cookies[0].value, link.searchParams.get("token") ?? ""]) {
    assert.ok(![...received, readable].join().includes(secret), [...received, readable].join());
  }
  await page.goto(link.origin);
  await shows(page, "h1", "Projects");
});

test("a browser stays signed in until the token is deleted, and can then sign in again", async (t) => {
  const { stage, page, link } = await visit(t, { walls: "Paint the walls" });
  const bookmark = page.url();
  await stage.stopServing();
  stage.deleteToken();
  const renewed = await stage.serve(link.port);

  await page.goto(link.origin);
  await page.waitForURL("**/s/*/");
  await page.getByLabel("Token").fill(renewed.searchParams.get("token") ?? "");
  await press(page, "Sign in");
  await shows(page, "h1", "Projects");
  await page.waitForLoadState();

  await page.goto(bookmark);
  await shows(page, "h1", "Paint the shed");
});

test("on a phone every page fits, every control is named, and buttons suit a thumb", async (t) => {
  const titles = {
    walls: `${"很长的标题".repeat(12)}${"x".repeat(90)}`,
    ask: "<b>Paint</b> the door",
  };
  const { stage, page } = await visit(t, titles, PHONE);
  const run = page.url();
  stage.release("walls");
  await press(page, "Approve and start");
  await shows(page, "#task-walls", "Reviewed and landed");
  await shows(page, ".ask", "<b>Paint</b> the door");

  const tabs = ["", "/timeline", "/cost", "/notes", "/report", "/runs", "/t/walls", "/t/ask"];
  for (const address of [run.replace(/p\/.*$/, ""), ...tabs.map((tab) => run + tab)]) {
    await page.goto(address);
    const { width, small } = await page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      small: [...document.querySelectorAll("button, .button, summary, .tabs a, .tasks > li > a")]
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
