// The boxes in which comments are written. Each stays below its line through updates and reloads.
// Its text is kept as every other draft is.

import { partOf, reveal, showTarget } from "./diff.js";
import { forgetDrafts, restoreDrafts } from "./drafts.js";

/**
 * @typedef {object} Place
 * @property {string} anchor The id of the line, or of the file.
 * @property {string} file The id of the file.
 * @property {Record<"path" | "line" | "side" | "blob", string>} fields
 */

/** @type {Map<HTMLFormElement, Place>} */
const boxes = new Map();

function model() {
  return /** @type {HTMLFormElement | null} */ (document.querySelector("#new-comment form"));
}

function storageKey() {
  return `${model()?.id} boxes`;
}

function remember() {
  sessionStorage.setItem(storageKey(), JSON.stringify([...boxes.values()]));
}

/** @param {Place} place */
function addBox(place) {
  const box = /** @type {HTMLFormElement} */ (model()?.cloneNode(true));
  box.querySelector(".place-fields")?.remove();
  for (const named of [box, ...box.querySelectorAll("[id]")]) named.id += `-${place.anchor}`;
  for (const [name, value] of Object.entries(place.fields)) {
    box.querySelector(`[name=${name}]`)?.remove();
    box.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  const { path, line } = place.fields;
  box.querySelector("label")?.prepend(`${path}${line && `, line ${line}`}. `);
  textOf(box).value = "";
  box.className = "note busy";
  box.dataset.local = "";
  box.addEventListener("reset", () => {
    boxes.delete(box);
    remember();
    box.remove();
    forgetDrafts(box);
  });
  box.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) box.requestSubmit();
  });
  boxes.set(box, place);
  return box;
}

/** @param {HTMLFormElement} box */
function textOf(box) {
  return /** @type {HTMLTextAreaElement} */ (box.querySelector("textarea"));
}

/** @param {Element} line */
function blobOf(line) {
  return line.parentElement?.dataset[line.matches(".removed") ? "old" : "new"] ?? "";
}

/** A box whose file has changed goes to the top of that file, since its line may be another now. */
export function placeBoxes() {
  for (const [box, { anchor, file, fields }] of boxes) {
    const line = document.getElementById(anchor);
    const isSameLine = line?.matches(".line") && blobOf(line) === fields.blob;
    const waiting = line ? null : partOf(anchor);
    const top = document.getElementById(`${file}-notes`) ?? document.getElementById("files");
    const hadFocus = box.contains(document.activeElement);
    if (line && isSameLine) {
      if (line.nextElementSibling !== box) line.after(box);
    } else if (waiting) {
      if (waiting.previousElementSibling !== box) waiting.before(box);
    } else if (box.parentElement !== top) top?.prepend(box);
    if (hadFocus) textOf(box).focus();
  }
  restoreDrafts();
}

/** @param {Element} tapped A line, or a file's heading. */
function beginComment(tapped) {
  const file = /** @type {HTMLElement} */ (tapped.closest(".file"));
  const [isLine, side] = [tapped.matches(".line"), tapped.matches(".removed") ? "old" : "new"];
  const anchor = isLine ? tapped.id : file.id;
  for (const box of boxes.keys()) if (!textOf(box).value) box.reset();
  const fields = {
    path: file.dataset.path ?? "",
    line: tapped.firstElementChild?.getAttribute(`data-${side}`) ?? "",
    side,
    blob: isLine ? blobOf(tapped) : "",
  };
  const [known] = [...boxes].find(([, place]) => place.anchor === anchor) ?? [];
  const box = known ?? addBox({ anchor, file: file.id, fields });
  file.setAttribute("open", "");
  remember();
  placeBoxes();
  textOf(box).focus();
  box.scrollIntoView({ block: "nearest" });
}

export function startCommenting() {
  document.addEventListener("lines-drawn", placeBoxes);
  document.addEventListener("click", (event) => {
    const handle = /** @type {Element} */ (event.target).closest(".line > a, .comment-on-file");
    if (!handle?.parentElement || !model() || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    history.replaceState(history.state, "", `#${handle.closest(".line, .file")?.id}`);
    showTarget();
    beginComment(handle.parentElement);
  });
  if (!model()) return;
  for (const place of JSON.parse(sessionStorage.getItem(storageKey()) ?? "[]")) {
    addBox(place);
    reveal(place.anchor);
  }
  placeBoxes();
}
