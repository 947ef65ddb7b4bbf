// Half-typed text outlives a reload, or a phone that drops the tab. A field's id names its
// project, run and question, so a draft never turns up under another.

const FIELDS = "form[method=post] :is(textarea, [type=text], [type=checkbox])";

/** @param {ParentNode} parent */
function fields(parent) {
  return /** @type {NodeListOf<HTMLInputElement>} */ (parent.querySelectorAll(FIELDS));
}

export function keepDrafts() {
  document.addEventListener("input", ({ target }) => {
    const field = /** @type {HTMLInputElement} */ (target);
    const isUnticked = field.type === "checkbox" && !field.checked;
    if (field.matches(FIELDS)) sessionStorage.setItem(field.id, isUnticked ? "" : field.value);
  });
}

export function restoreDrafts() {
  for (const field of fields(document)) {
    const draft = sessionStorage.getItem(field.id);
    const isBox = field.type === "checkbox";
    if (!draft || (isBox ? field.checked : field.value !== field.defaultValue)) continue;
    if (isBox) field.checked = true;
    else field.value = draft;
    field.closest("details")?.setAttribute("open", "");
  }
}

/** @param {HTMLFormElement} form */
export function forgetDrafts(form) {
  for (const field of fields(form)) sessionStorage.removeItem(field.id);
  form.reset();
}
