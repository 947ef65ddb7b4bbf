// What a page gains from JavaScript: live updates, ticking times, and forms that keep their text.
// Everything also works without it.

import { showLocalTimes } from "./clocks.js";
import { forgetDrafts, keepDrafts, restoreDrafts } from "./drafts.js";
import { formsShown, isSettling, send, settle } from "./forms.js";
import { morph } from "./morph.js";
import { keepingFocus, keepPlace } from "./place.js";
import { startReview, updateReview } from "./review.js";
import { rememberOrEnterRoot } from "./root.js";
import { searchWhileTyping } from "./search.js";
import { followTails, keepingTails, tailsCanCatchUp } from "./tails.js";

/** @type {EventSource | undefined} */
let stream;
/** The version that the server last announced. */
let announced = "";
/** @type {Promise<void> | undefined} */
let redrawing;
let isOutdated = false;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Response} response */
async function parse(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/**
 * @param {string} text
 * @param {"news" | "trouble"} kind
 */
function tell(text, kind) {
  const message = document.createElement("p");
  message.className = kind;
  message.textContent = text;
  message.addEventListener("click", () => message.remove());
  byId("messages").replaceChildren(message);
  if (kind === "news") setTimeout(() => message.remove(), 4000);
}

function shownPlan() {
  return document.querySelector("input[name=plan]")?.getAttribute("value");
}

/** @param {Document} fresh */
function show(fresh) {
  const page = fresh.getElementById("page");
  if (!page) throw new Error("this is not one of the dashboard's pages");
  const [plan, forms] = [shownPlan(), formsShown()];
  document.title = fresh.title;
  showLocalTimes(page);
  keepingFocus(() => keepingTails(page, () => morph(byId("page"), page)));
  updateReview();
  restoreDrafts();
  if (forms !== formsShown()) settle();
  if (plan && shownPlan() && plan !== shownPlan()) {
    tell("The plan has just changed. Read it again before you approve it.", "trouble");
  }
}

/** Fetches the page again, after any fetch that is under way. */
function redraw() {
  isOutdated = true;
  redrawing ??= fetchWhileOutdated().finally(() => (redrawing = undefined));
  return redrawing;
}

async function fetchWhileOutdated() {
  while (isOutdated) {
    isOutdated = false;
    try {
      show(await parse(await fetch(location.href)));
    } catch {
      reconnectSoon();
    }
  }
}

async function refresh() {
  if (announced !== byId("page").dataset.version) await redraw();
}

// A hidden tab lets go of its stream, since a browser allows only six connections to one server.
function listen() {
  stream?.close();
  const address = byId("page").dataset.events;
  if (!address || document.hidden) return;
  stream = new EventSource(address);
  stream.addEventListener("message", (event) => {
    byId("offline").hidden = true;
    announced = event.data;
    void refresh();
  });
  stream.addEventListener("error", reconnectSoon);
}

// EventSource would retry by itself, but gives up for good on a tunnel's error page.
function reconnectSoon() {
  stream?.close();
  const lost = stream;
  setTimeout(() => {
    if (stream !== lost) return;
    byId("offline").hidden = false;
    listen();
  }, 1000);
}

/**
 * @param {EventTarget | null} target
 * @returns {target is HTMLElement}
 */
function isConfirmation(target) {
  return target instanceof HTMLElement && target.popover !== null;
}

/** @param {SubmitEvent} event */
async function submit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy || isSettling()) return;
  form.ariaBusy = "true";
  try {
    const { response, reply: fresh } = await send(form, event.submitter);
    if (response.ok) {
      forgetDrafts(form);
      if (form.hasAttribute("action")) return location.assign(form.action);
      form.querySelector(":popover-open")?.closest("div")?.hidePopover();
      form
        .querySelectorAll(":popover-open")
        .forEach((it) => isConfirmation(it) && it.hidePopover());
      form.closest("details:is(.action, .menu)")?.removeAttribute("open");
      tell(form.dataset.sent ?? "Sent.", "news");
      show(fresh);
      settle();
      await refresh();
    } else {
      tell(fresh.getElementById("problem")?.textContent ?? response.statusText, "trouble");
    }
  } catch {
    tell("The dashboard cannot be reached. Your text is kept; try again in a moment.", "trouble");
  }
  form.ariaBusy = null;
}

/**
 * The same form as the server's: the two largest units.
 * @param {number} seconds
 */
function span(seconds) {
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  const padded = (/** @type {number} */ part) => String(part).padStart(2, "0");
  if (hours >= 24) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  if (hours > 0) return `${hours}h ${padded(minutes % 60)}m`;
  return minutes > 0 ? `${minutes}m ${padded(seconds % 60)}s` : `${seconds}s`;
}

function tick() {
  for (const time of document.querySelectorAll("time")) {
    const direction = Number(time.dataset.counts);
    if (!direction) continue;
    const seconds = (direction * (Date.now() - Date.parse(time.dateTime))) / 1000;
    time.textContent = span(Math.max(0, Math.floor(seconds)));
  }
}

// A wide picture opens where the work is.
function scrollPicturesToWork() {
  const lanes = document.querySelector(".lanes");
  lanes?.scrollTo(lanes.scrollWidth, 0);
  const map = document.querySelector(".map");
  const task = map?.querySelector(".busy") ?? map?.querySelector(".asks, .bad");
  if (map && task) {
    const box = task.querySelector("rect")?.getBoundingClientRect();
    map.scrollLeft += (box?.left ?? 0) - innerWidth / 2;
  }
}

rememberOrEnterRoot(byId("page"));
showLocalTimes(document);
keepDrafts();
restoreDrafts();
followTails();
keepPlace();
searchWhileTyping(redraw);
scrollPicturesToWork();
startReview((text) => tell(text, "trouble"));
listen();
document.addEventListener("visibilitychange", listen);
document.addEventListener("submit", (event) => void submit(event));
// The second tap of a double tap could land on the button that confirms the first.
document.addEventListener("beforetoggle", ({ target }) => isConfirmation(target) && settle(), true);
setInterval(tick, 1000);
setInterval(() => tailsCanCatchUp() && redraw(), 1000);
