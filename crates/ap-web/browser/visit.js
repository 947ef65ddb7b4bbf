// What every test of the browser suite starts from.

import assert from "node:assert/strict";
import { after } from "node:test";

import { launch } from "./chromium.js";
import { Stage } from "./stage.js";

/** @typedef {import("playwright-core").Page} Page */

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
export const browser = await launch();
after(() => browser.close());

/**
 * Opens the page of a run that waits for approval. The test fails if a script throws, or if a page
 * breaks its own content security policy.
 * @param {import("node:test").TestContext} t
 * @param {Record<string, string>} titles
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {object} fields Of every task.
 */
export async function visit(t, titles, options = {}, fields = {}) {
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
  stage.propose(titles, fields);
  const link = await stage.serve();
  const page = await context.newPage();
  await page.goto(link.href);
  await page.getByRole("link", { name: "Read the plan" }).click();
  await page.waitForURL("**/p/*/r/*");
  return { stage, page, link };
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string} text
 */
export function shows(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}
