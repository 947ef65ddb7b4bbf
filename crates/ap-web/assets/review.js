// What a page with a change on it gains from JavaScript.

import { placeBoxes, startCommenting } from "./comments.js";
import { startFetchingParts, watchParts } from "./diff.js";
import { send } from "./forms.js";

function filterFiles() {
  const filter = document.getElementById("file-filter");
  if (!(filter instanceof HTMLInputElement)) return;
  const wanted = filter.value.trim().toLowerCase();
  for (const link of document.querySelectorAll("#file-list a")) {
    const { title, hash } = /** @type {HTMLAnchorElement} */ (link);
    for (const element of [link, document.getElementById(hash.slice(1))]) {
      element?.toggleAttribute("hidden", !title.toLowerCase().includes(wanted));
    }
  }
}

/**
 * Folds the file at once, without a message, so that a reader can go through many.
 * @param {HTMLButtonElement} button
 * @param {(text: string) => void} complain
 */
async function markFile(button, complain) {
  const [file, form, isRead] = [button.closest("details"), button.form, button.name === "read"];
  if (!file || !form || button.ariaBusy) return;
  const sending = send(form, button).catch(() => undefined);
  const show = (/** @type {boolean} */ read) => {
    Object.assign(button, { ariaPressed: String(read), name: read ? "unread" : "read" });
    file.open = !read;
  };
  const isScrolledInto = file.getBoundingClientRect().top < 0;
  show(isRead);
  if (isScrolledInto) file.scrollIntoView();
  button.ariaBusy = "true";
  const sent = await sending;
  button.ariaBusy = null;
  if (sent?.response.ok) return;
  show(!isRead);
  complain("The mark could not be saved. Try again in a moment.");
}

/** @param {Element} tapped */
function closeMenus(tapped) {
  const isLeaving = tapped.closest("a[href^='#']");
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (isLeaving || (tapped.isConnected && !menu.contains(tapped))) menu.removeAttribute("open");
  }
  const list = document.querySelector("#file-list:popover-open");
  if (isLeaving && list instanceof HTMLElement) list.hidePopover();
}

/** Points out in the list which file is being read. */
function showCurrentFile() {
  const [list, toolbar] = ["file-list", "toolbar"].map((id) => document.getElementById(id));
  if (!list || !toolbar) return;
  const { right, bottom } = toolbar.getBoundingClientRect();
  const file = document.elementFromPoint(right - 8, bottom + 24)?.closest(".file");
  const link = file && list.querySelector(`[href="#${file.id}"]`);
  if (!(link instanceof HTMLElement) || link.ariaCurrent) return;
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  link.ariaCurrent = "location";
  const offset = link.getBoundingClientRect().top - list.getBoundingClientRect().top;
  if (offset < 0 || offset > list.clientHeight - 40) list.scrollTop += offset - 100;
}

/** To be called whenever the page has changed. */
export function updateReview() {
  filterFiles();
  watchParts();
  placeBoxes();
  showCurrentFile();
}

/** @param {(text: string) => void} complain */
export function startReview(complain) {
  startFetchingParts();
  startCommenting();
  addEventListener("scroll", showCurrentFile, { passive: true });
  document.addEventListener("input", ({ target }) => {
    if (target === document.getElementById("file-filter")) filterFiles();
  });
  document.addEventListener("click", (event) => {
    const tapped = /** @type {Element} */ (event.target);
    closeMenus(tapped);
    if (tapped instanceof HTMLButtonElement && tapped.matches(".read")) {
      event.preventDefault();
      void markFile(tapped, complain);
    }
  });
}
