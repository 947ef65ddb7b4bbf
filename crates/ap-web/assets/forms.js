// One action for each tap. A form that is sent again after its reply was lost counts once, and a
// button that has only just come under the finger does not count at all.

/** Longer than a double tap, and shorter than it takes to read a button. */
const SETTLING_MS = 700;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let settling;

/** What the page asks for. It differs once a form has come or gone, or the plan has changed. */
export function formsShown() {
  const plan = document.querySelector("input[name=plan]")?.getAttribute("value");
  return [plan, ...Array.from(document.forms, (form) => form.id)].join();
}

/** @param {string | null} state */
function markButtons(state) {
  for (const button of document.querySelectorAll("[method=post] button:not([type=button])")) {
    button.ariaDisabled = state;
  }
}

/** Makes every form deaf for a moment. Buttons are not disabled, because they would lose focus. */
export function settle() {
  clearTimeout(settling);
  markButtons("true");
  settling = setTimeout(() => {
    settling = undefined;
    markButtons(null);
  }, SETTLING_MS);
}

export function isSettling() {
  return settling !== undefined;
}

/**
 * The page gives a form a new nonce at each update, so one that has been sent is kept here until
 * its reply comes. It outlives a reload, as a draft does.
 * @param {HTMLFormElement} form
 */
function nonceOf(form) {
  const fresh = crypto.getRandomValues(new Uint32Array(4)).join("-");
  // Such a form does no harm twice, and an old nonce could make a later tap look like a repeat.
  if ("repeatable" in form.dataset) return fresh;
  const nonce = sessionStorage.getItem(`${form.id} nonce`) ?? fresh;
  sessionStorage.setItem(`${form.id} nonce`, nonce);
  return nonce;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
export async function send(form, button) {
  const body = new URLSearchParams();
  new FormData(form, button).forEach((value, name) => body.append(name, String(value)));
  body.set("nonce", nonceOf(form));
  const response = await fetch(location.href, { method: "POST", body });
  const reply = new DOMParser().parseFromString(await response.text(), "text/html");
  // A tunnel's own error page does not say whether the request got through.
  if (!reply.getElementById("page")) throw new Error("this is not the dashboard's reply");
  sessionStorage.removeItem(`${form.id} nonce`);
  return { response, reply };
}
