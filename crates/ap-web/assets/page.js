// What a page gains from JavaScript: live updates, ticking times, and forms that keep their text.
// Everything also works without it.

import { showLocalTimes } from "./clocks.js";
import { forgetDrafts, keepDrafts, restoreDrafts } from "./drafts.js";
import { formsShown, isSettling, send, settle } from "./forms.js";
import { morph } from "./morph.js";
import { rememberOrEnterRoot } from "./root.js";

/** @type {EventSource | undefined} */
let stream;
/** The version that the server last announced. */
let announced = "";
let isRefreshing = false;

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
  const [plan, forms, focused] = [shownPlan(), formsShown(), document.activeElement];
  const log = followedLog();
  const wasAtEnd = log && log.scrollTop + log.clientHeight >= log.scrollHeight - 40;
  document.title = fresh.title;
  showLocalTimes(page);
  morph(byId("page"), page);
  restoreDrafts();
  if (forms !== formsShown()) settle();
  if (focused instanceof HTMLElement && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
  if (wasAtEnd) scrollToEndOfLog();
  if (plan && shownPlan() && plan !== shownPlan()) {
    tell("The plan has just changed. Read it again before you approve it.", "trouble");
  }
}

function followedLog() {
  return document.querySelector("[data-follow]");
}

function scrollToEndOfLog() {
  const log = followedLog();
  log?.scrollTo(0, log.scrollHeight);
}

async function refresh() {
  if (isRefreshing || announced === byId("page").dataset.version) return;
  isRefreshing = true;
  const wanted = announced;
  try {
    show(await parse(await fetch(location.href)));
  } catch {
    reconnectSoon();
  }
  isRefreshing = false;
  if (announced !== wanted) await refresh();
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
      form.closest("details.action")?.removeAttribute("open");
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
scrollToEndOfLog();
scrollPicturesToWork();
listen();
document.addEventListener("visibilitychange", listen);
document.addEventListener("submit", (event) => void submit(event));
setInterval(tick, 1000);
