// The pages live under a secret path, because that is all that keeps the cookie from other ports of
// this host. Storage does belong to one port, so it can remember the path for addresses that lack it.

const KEY = "root";
const ANY_ROOT = /^\/s\/[^/]*/;

/**
 * A page that is signed in remembers its root. One that is not goes there, if it knows of one.
 * @param {HTMLElement} page
 */
export function rememberOrEnterRoot(page) {
  const { root } = page.dataset;
  if (root) return localStorage.setItem(KEY, root);
  const known = localStorage.getItem(KEY);
  const asksForToken = page.querySelector("input[name=token]");
  if (!asksForToken || !known || location.pathname.startsWith(`${known}/`)) return;
  const path = location.pathname.replace(ANY_ROOT, "") || "/";
  location.replace(known + path + location.search + location.hash);
}
