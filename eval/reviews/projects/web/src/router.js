export class Router {
  /** @type {{ pattern: string, name: string }[]} */
  #routes = [];

  /**
   * @param {string} pattern
   * @param {string} name
   */
  add(pattern, name) {
    this.#routes.push({ pattern, name });
  }

  /**
   * The first route that fits, or null.
   * @param {string} path
   */
  match(path) {
    const route = this.#routes.find(({ pattern }) => pattern === path);
    return route ? { name: route.name } : null;
  }
}
