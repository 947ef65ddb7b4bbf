// The ends of growing logs. One that is being read only grows: nothing slides away, and a selection
// stays. One that is left alone shows the newest part, and follows it.

const NEAR_THE_END = 40;

/** A log has grown by more than a page brings, so its reader is not shown the newest part. */
let isBehind = false;

function tails() {
  return /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-follow]"));
}

/** @param {HTMLElement} text */
function boxOf(text) {
  return text.closest(".output") ?? text;
}

/** @param {HTMLElement} text */
function isBeingRead(text) {
  const [box, selection] = [boxOf(text), getSelection()];
  // A box around the text is laid out from the bottom, and counts its position from there.
  const toEnd = box === text ? box.scrollHeight - box.clientHeight - box.scrollTop : -box.scrollTop;
  return toEnd > NEAR_THE_END || (!selection?.isCollapsed && !!selection?.containsNode(text, true));
}

/**
 * @param {HTMLElement} text
 * @param {HTMLElement} fresh
 */
function extend(text, fresh) {
  const bytes = new TextEncoder().encode(fresh.textContent ?? "");
  const added = Number(fresh.dataset.end) - Number(text.dataset.end);
  if (added < 0 || added > bytes.length) isBehind = true;
  else if (added > 0) {
    const box = boxOf(text);
    const top = text.getBoundingClientRect().top - box.getBoundingClientRect().top;
    text.append(new TextDecoder().decode(bytes.subarray(-added)));
    text.dataset.end = fresh.dataset.end;
    box.scrollTop += text.getBoundingClientRect().top - box.getBoundingClientRect().top - top;
  }
}

/**
 * Runs `update` once the logs that are being read look the same in `page` as they do here.
 * @param {HTMLElement} page
 * @param {() => void} update
 */
export function keepingTails(page, update) {
  const read = [...tails()].filter(isBeingRead);
  isBehind = false;
  for (const text of read) {
    const fresh = page.querySelector(text.id ? `#${CSS.escape(text.id)}` : "[data-follow]");
    if (!(fresh instanceof HTMLElement)) continue;
    extend(text, fresh);
    fresh.replaceWith(text.cloneNode(true));
  }
  update();
  followTails(read);
}

/** @param {HTMLElement[]} except */
export function followTails(except = []) {
  for (const text of tails()) {
    if (!except.includes(text)) boxOf(text).scrollTo(0, text.scrollHeight);
  }
}

export function tailsCanCatchUp() {
  return isBehind && ![...tails()].some(isBeingRead);
}
