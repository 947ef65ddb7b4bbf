/**
 * @param {string} search
 * @returns {Record<string, string>}
 */
export function parseQuery(search) {
  return Object.fromEntries(new URLSearchParams(search));
}
