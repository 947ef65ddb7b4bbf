// For the benchmark: opens each link that it is given in a new tab, goes on to the review page if
// the link is to another, and prints the milliseconds from the start of the review page's visit
// until its list of files and first lines have been drawn, and then until those have their colours.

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
  const visit = async () => {
    await page.goto(link);
    if (!link.includes("/review?"))
      await page.getByRole("link", { name: "Review", exact: true }).click();
  };
  const [times] = await Promise.all([page.waitForEvent("console"), visit()]);
  await page.close();
  console.log(times.text());
}
await browser.close();
