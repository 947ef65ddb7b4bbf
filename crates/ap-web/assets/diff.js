// Fetches each part of a change as it comes near: first its lines, which are quick, and then their
// colours. Without this, each part is a link.

import { morph } from "./morph.js";

const LINE = /^(.+)-(old|new)(\d+)$/;
/** A browser allows six connections to one server, and updates and forms need theirs. */
const FETCHES_AT_ONCE = 3;

/** @type {Set<HTMLElement>} */
const near = new Set();
/** @type {Set<HTMLElement>} */
const fetching = new Set();
/**
 * The unchanged lines that the reader has asked for, by the id of their part.
 * @type {Map<string, string>}
 */
const opened = new Map();
/**
 * What could not be fetched. It is tried again at the next update, or when it next comes near.
 * @type {Set<string>}
 */
const failed = new Set();
let isSearching = false;
/** The id that the address names, until it is in sight. */
let sought = "";

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const part = /** @type {HTMLElement} */ (target);
      failed.delete(part.id);
      if (isIntersecting) near.add(part);
      else near.delete(part);
    }
    fetchNext();
  },
  { rootMargin: "1500px 0px" },
);

/** @param {ParentNode} parent */
function parts(parent) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll(".part"))];
}

/**
 * What a part's `data-fetched` is once it is complete.
 * @param {HTMLElement} part
 */
function wanted(part) {
  return `${part.dataset.version} ${opened.get(part.id) ?? ""}`;
}

/** @param {HTMLElement} part */
function isAbsent(part) {
  return part.firstElementChild?.className === "absent";
}

function fetchNext() {
  const distance = (/** @type {HTMLElement} */ part) => {
    const { top, bottom } = part.getBoundingClientRect();
    return Math.max(0, top - innerHeight, -bottom);
  };
  const nearest = [...near].sort((a, b) => distance(a) - distance(b));
  const queue = [
    ...nearest.filter(isAbsent),
    ...nearest.filter((part) => part.dataset.fetched !== wanted(part)),
    ...(isSearching ? parts(document).filter(isAbsent) : []),
  ];
  for (const part of queue) {
    if (fetching.size >= FETCHES_AT_ONCE) return;
    if (!fetching.has(part) && !failed.has(part.id)) void fetchPart(part);
  }
}

/** @param {HTMLElement} part */
async function fetchPart(part) {
  fetching.add(part);
  const [isPlain, state] = [isAbsent(part), wanted(part)];
  const query = isPlain ? "plain" : `open=${opened.get(part.id) ?? ""}`;
  try {
    const response = await fetch(`${part.dataset.source}&${query}`);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById(part.id)?.firstElementChild;
    if (!fresh || !part.firstElementChild) throw new Error("the change has moved on");
    if (isPlain) part.replaceChildren(fresh);
    else morph(part.firstElementChild, fresh);
    part.dataset.fetched = isPlain ? "" : state;
    showTarget();
    document.dispatchEvent(new Event("lines-drawn"));
  } catch {
    failed.add(part.id);
  }
  fetching.delete(part);
  fetchNext();
}

/**
 * @param {HTMLElement} part
 * @param {string} range
 */
function open(part, range) {
  opened.set(part.id, `${opened.get(part.id) ?? ""},${range}`);
}

/**
 * The part in which the line with this id is, or would be.
 * @param {string} id
 */
export function partOf(id) {
  const [, anchor, side, number] = LINE.exec(id) ?? [];
  const file = document.getElementById(anchor);
  const holds = (/** @type {HTMLElement} */ part) =>
    Number(number) < Number(part.dataset[`${side}End`]);
  return file ? parts(file).find(holds) : undefined;
}

/**
 * Has a line fetched, even if it is far from any change.
 * @param {string} id
 */
export function reveal(id) {
  const [part, number] = [partOf(id), Number(LINE.exec(id)?.[3])];
  if (!part || document.getElementById(id)) return;
  open(part, `${Math.max(1, number - 3)}-${number + 4}`);
  part.closest("details")?.setAttribute("open", "");
  fetchNext();
}

// The browser's own jump to an anchor finds nothing if the line has not been fetched.
function seek() {
  sought = location.hash.startsWith("#f-") ? location.hash.slice(1) : "";
  reveal(sought);
  const place = document.getElementById(sought) ?? partOf(sought);
  place?.closest("details")?.setAttribute("open", "");
  place?.scrollIntoView();
  showTarget();
}

export function showTarget() {
  document.querySelector(".line[aria-current]")?.removeAttribute("aria-current");
  const target = document.getElementById(location.hash.slice(1));
  const isLine = target?.matches(".line");
  if (target && isLine) target.ariaCurrent = "location";
  if (sought === target?.id) target.scrollIntoView({ block: isLine ? "center" : "start" });
}

/** To be called whenever the page has changed. */
export function watchParts() {
  failed.clear();
  for (const part of near) if (!part.isConnected) near.delete(part);
  for (const part of parts(document)) observer.observe(part);
  showTarget();
  fetchNext();
}

export function startFetchingParts() {
  watchParts();
  seek();
  addEventListener("hashchange", seek);
  // What arrives above the line would push it away, so it is held in sight until the reader moves.
  for (const type of ["wheel", "touchstart", "pointerdown", "keydown"]) {
    addEventListener(type, () => (sought = ""), { passive: true });
  }
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a[data-opens]");
    const part = link?.closest(".part");
    if (!(link instanceof HTMLElement && part instanceof HTMLElement)) return;
    event.preventDefault();
    open(part, link.dataset.opens ?? "");
    failed.delete(part.id);
    fetchNext();
  });
  // The browser's search finds only what is on the page.
  document.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key !== "f" || !(ctrlKey || metaKey)) return;
    isSearching = true;
    fetchNext();
  });
}
