// Makes one tree look like another while keeping its nodes, and with them focus, selection,
// scroll positions and what has been typed.

/** Attributes that belong to the user or to a request under way, not to the server. */
const KEPT = new Set(["open", "aria-busy", "aria-disabled", "tabindex", "data-fetched"]);

/**
 * @param {Node} node
 * @param {Node} fresh
 */
export function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node instanceof Element && fresh instanceof Element) {
    morphAttributes(node, fresh);
    // Its content is fetched on its own, and is fuller than what the page brings.
    if (!node.hasAttribute("data-fetched")) morphChildren(node, fresh);
  } else {
    node.nodeValue = fresh.nodeValue;
  }
}

/**
 * @param {Element} element
 * @param {Element} fresh
 */
function morphAttributes(element, fresh) {
  for (const name of new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (KEPT.has(name) || value === element.getAttribute(name)) continue;
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

/**
 * @param {Element} parent
 * @param {Element} fresh
 */
function morphChildren(parent, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of [...parent.childNodes].filter((node) => !isLocal(node)).reverse()) {
    const alike = spare.get(key(child)) ?? [];
    alike.push(child);
    spare.set(key(child), alike);
  }
  const children = [...fresh.childNodes].map((model) => {
    const child = spare.get(key(model))?.pop();
    if (child) morph(child, model);
    return child ?? model;
  });
  // Leftovers go first, so that no node which stays has to move past one and lose its focus.
  for (const leftover of [...spare.values()].flat()) leftover.remove();
  let next = parent.firstChild;
  for (const child of children) {
    while (next && isLocal(next)) next = next.nextSibling;
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** @param {Node} node */
function key(node) {
  return node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName;
}

/**
 * A script has put it there, and the server knows nothing of it.
 * @param {Node} node
 */
function isLocal(node) {
  return node instanceof Element && node.hasAttribute("data-local");
}
