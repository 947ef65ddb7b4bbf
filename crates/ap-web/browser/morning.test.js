// The morning after a run, in real Chromium and Firefox, on a desktop and on a phone. Playwright
// needs a Firefox of its own, so Puppeteer drives these: it speaks WebDriver BiDi to the stock one.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import puppeteer from "puppeteer-core";

import { OFFLINE_FLAGS } from "./chromium.js";
import { Stage } from "./stage.js";

/** @type {Record<string, import("puppeteer-core").LaunchOptions>} */
const BROWSERS = {
  Chromium: { executablePath: process.env.CHROMIUM, args: [...OFFLINE_FLAGS, "--no-sandbox"] },
  Firefox: { browser: "firefox", executablePath: process.env.FIREFOX },
};
const COMMENT = "Call it total, 总数.";

/** A run that has completed. Its Implementer renames the function only if it is given the comment. */
function finishedRun() {
  const stage = new Stage();
  const write = `printf 'def %s(prices):\\n    return sum(prices)  # %s\\n' $name "${"long ".repeat(40)}"`;
  stage.script(
    "implementer",
    `name=add; if grep -q '${COMMENT}'; then name=total; fi; ${write} >cart.py`,
  );
  stage.script(
    "reviewer",
    `echo '{"verdict": "pass", "criteria": [{"criterion": 1, "met": true, "evidence": "cart.py:2 sums them"}]}'`,
  );
  stage.propose({ cart: "Add up the cart" });
  stage.ap("interact", "--approve");
  assert.equal(stage.ap("resume").status, 0);
  return stage;
}

/**
 * @param {import("puppeteer-core").Page} page
 * @param {Stage} stage
 */
async function reviewReviseAndMerge(page, stage) {
  const shows = (/** @type {string} */ selector, /** @type {string} */ text) =>
    page.waitForFunction(
      (selector, text) =>
        [...document.querySelectorAll(selector)].some((it) => it.textContent?.includes(text)),
      {},
      selector,
      text,
    );
  const tap = (/** @type {string} */ selector) => page.locator(selector).click();
  const press = (/** @type {string} */ name) =>
    tap(`::-p-xpath(//button[starts-with(., "${name}") and not(@aria-disabled)])`);

  await page.goto((await stage.serve()).href);
  await Promise.all([page.waitForNavigation(), tap(".projects a.button")]);
  await shows(".line .syn-keyword", "return");
  await shows(".line + .note", "cart.py:2 sums them");
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

  await tap(".line > a");
  await page.keyboard.type(COMMENT);
  await page.reload();
  await page.waitForSelector(".line + form");
  assert.equal(await page.$eval(".line + form textarea", (box) => box.value), COMMENT);
  await tap(".line + form button.primary:not([aria-disabled])");
  await shows(".line + .note", "not sent yet");

  await tap("#your-review > summary");
  await press("Send to an Implementer");
  await shows(".line", "def total(prices)");
  await shows(".line + .note", "this line has changed since");
  await shows("#branch", "Ready to merge");

  await press("Merge into main");
  await press("Yes, merge");
  await shows(".heading .standing", "Merged");
  await shows("#branch", "into main.");
  assert.match(stage.git("show", "main:cart.py"), /^def total/);
  assert.equal(stage.git("status", "--porcelain"), "");
}

for (const [name, options] of Object.entries(BROWSERS)) {
  describe(name, () => {
    /** @type {import("puppeteer-core").Browser} */
    let browser;
    before(async () => (browser = await puppeteer.launch({ ...options, timeout: 90_000 })));
    after(() => browser.close());

    for (const width of [1280, 390]) {
      test(`at ${width} px a run is read, commented on, revised and merged`, async (t) => {
        const [stage, page] = [finishedRun(), await browser.newPage()];
        /** @type {unknown[]} */
        const errors = [];
        t.after(() => page.close().then(() => stage.close()));
        page.on("pageerror", (error) => errors.push(error));
        page.setDefaultTimeout(60_000);
        await page.setViewport({ width, height: 844 });
        await reviewReviseAndMerge(page, stage);
        assert.deepEqual(errors, []);
      });
    }
  });
}
