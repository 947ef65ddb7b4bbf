// The reader's place: the focus across live updates, and with it the folds and the scroll position
// across a visit to another page.

/**
 * What finds an element again after it has been drawn anew, if anything does.
 * @param {Element | null} element
 */
function selectorOf(element) {
  if (element?.id) return `#${CSS.escape(element.id)}`;
  const [address, parent] = [element?.getAttribute("href"), element?.closest("[id]")];
  return address && parent ? `#${CSS.escape(parent.id)} [href="${CSS.escape(address)}"]` : "";
}

/**
 * Says whether the element took the focus.
 * @param {Element | null | undefined} element
 */
function focus(element) {
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
  return element === document.activeElement;
}

/**
 * If `update` removes what has the focus, the focus goes to its successor, or else to what was
 * around it. A button is followed only by a lone button, as Pause is by Resume.
 * @param {() => void} update
 */
export function keepingFocus(update) {
  const focused = document.activeElement;
  const selector = selectorOf(focused);
  const around = [];
  for (let above = focused?.parentElement; above; above = above.parentElement) around.push(above);
  update();
  if (focused === document.activeElement || focus(focused)) return;
  if (selector && focus(document.querySelector(selector))) return;
  const nearest = around.find((above) => above.isConnected);
  const buttons = nearest?.querySelectorAll("button") ?? [];
  if (focused instanceof HTMLButtonElement && buttons.length === 1 && focus(buttons[0])) return;
  nearest?.setAttribute("tabindex", nearest.getAttribute("tabindex") ?? "-1");
  focus(nearest);
}

function folds() {
  return /** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll("details[id]"));
}

function key() {
  return `place ${location.pathname}${location.search}`;
}

function rememberPlace() {
  const open = Object.fromEntries(Array.from(folds(), (fold) => [fold.id, fold.open]));
  const place = { open, top: scrollY, focused: selectorOf(document.activeElement) };
  sessionStorage.setItem(key(), JSON.stringify(place));
}

/** A page that is opened anew starts afresh. One that is gone back to is as it was left. */
export function keepPlace() {
  addEventListener("pagehide", rememberPlace);
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  const place = JSON.parse(sessionStorage.getItem(key()) ?? "null");
  if (!place || visit?.type === "navigate") return;
  for (const fold of folds()) fold.open = place.open[fold.id] ?? fold.open;
  if (place.focused) focus(document.querySelector(place.focused));
  scrollTo(0, place.top);
}
