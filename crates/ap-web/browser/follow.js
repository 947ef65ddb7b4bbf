// For the benchmark: opens a run's page, and prints a line when it is ready and another as soon as
// each of the notes "change 0", "change 1" and so on has been drawn.

import { launch } from "./chromium.js";

const [link, rounds] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage();
await page.goto(link);
console.log("ready");
for (let round = 0; round < Number(rounds); round++) {
  await page.evaluate(async (text) => {
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector("#recent li")?.textContent?.includes(text)) await frame();
    await frame();
  }, `change ${round}`);
  console.log("drawn");
}
await browser.close();
