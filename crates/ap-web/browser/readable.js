// For the benchmark: opens a review page in a new tab for each link that it is given, and prints
// the milliseconds from the start of the visit until the whole list of files and the first lines
// have been drawn, and then until those lines have their colours.

import { createInterface } from "node:readline";

import { launch } from "./chromium.js";

const browser = await launch();
const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
await context.addInitScript(() => {
  const frame = () => new Promise(requestAnimationFrame);
  const drawn = async (/** @type {string} */ selector) => {
    while (!document.querySelector(selector)) await frame();
    await frame();
    return Math.round(performance.now());
  };
  void Promise.all(["#files .line", "#files .syn-keyword"].map(drawn)).then((times) =>
    console.log(times.join(" ")),
  );
});
for await (const link of createInterface(process.stdin)) {
  const page = await context.newPage();
  const [times] = await Promise.all([page.waitForEvent("console"), page.goto(link)]);
  await page.close();
  console.log(times.text());
}
await browser.close();
