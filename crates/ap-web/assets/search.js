// Finding a task by keyboard. The server does the search, so it also works without this file.

/** @param {KeyboardEvent} event */
function move(event) {
  const [field, from] = [document.getElementById("find"), event.target];
  if (!field || !(from instanceof HTMLElement) || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  let next;
  if (event.key === "/" && !from.matches("input, textarea")) next = field;
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const all = document.querySelectorAll("#find, #tasks summary, .tasks > li > a");
    const stops = [...all].filter((stop) => stop.checkVisibility());
    const step = event.key === "ArrowDown" ? 1 : -1;
    if (stops.includes(from)) next = stops[stops.indexOf(from) + step];
  }
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

/** @param {() => Promise<void>} redraw Draws the page for its present address. */
export function searchWhileTyping(redraw) {
  document.addEventListener("keydown", move);
  document.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement) || target.id !== "find") return;
    const query = target.value && `?${new URLSearchParams({ find: target.value })}`;
    history.replaceState(null, "", location.pathname + query);
    void redraw();
  });
  document.addEventListener("submit", async (event) => {
    if (!(event.target instanceof HTMLFormElement) || event.target.id !== "search") return;
    event.preventDefault();
    await redraw();
    const [first, second] = document.querySelectorAll(".tasks > li > a");
    if (!(first instanceof HTMLElement)) return;
    first.focus();
    if (!second) first.click();
  });
}
