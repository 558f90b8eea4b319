// What is typed into a form outlasts a reload, Back and a stopped server, until it is saved.

import * as storage from "./storage.js";

/** The name of a form's draft. Each student, group and item has their own. */
export function nameOf(form) {
  return `draft ${document.getElementById("page").dataset.subject} ${form.id}`;
}

function fieldsOf(form) {
  return [...form.querySelectorAll("[name]:not([type=file], [type=checkbox])")];
}

export function valuesOf(form) {
  return Object.fromEntries(fieldsOf(form).map((field) => [field.name, field.value]));
}

/** Set all fields. Those that `values` lacks are emptied, or get their first choice. */
export function fill(form, values) {
  for (const field of fieldsOf(form)) {
    field.value = values[field.name] ?? field.options?.[0].value ?? "";
  }
}

export function keep(form) {
  if (!form?.dataset.edit) return;
  storage.write(nameOf(form), valuesOf(form));
  form.classList.add("draft");
}

export function drop(form) {
  storage.remove(nameOf(form));
}

export function read(form) {
  return storage.read(nameOf(form));
}

/** Fill the page's own forms from their drafts. */
export function restoreAll() {
  for (const form of document.querySelectorAll("#page form")) {
    const values = read(form);
    if (!values) continue;
    fill(form, values);
    form.classList.add("draft");
    form.closest("details")?.setAttribute("open", "");
  }
}
