// The forms and messages at the foot of the window. They stay while the page above is replaced.

import * as drafts from "./drafts.js";

const comment = document.getElementById("comment");
const reason = document.getElementById("reason");
const refusal = document.getElementById("refusal");

export function open(form, values, { focus = true } = {}) {
  close();
  drafts.fill(form, values);
  document.getElementById("reason-question").textContent = reason.elements.question.value;
  form.hidden = false;
  form.dispatchEvent(new Event("opened"));
  if (focus) form.querySelector("[required]").focus();
}

/** Hide the forms. Their drafts stay. */
export function close() {
  if (document.activeElement.closest("#dock form")) document.activeElement.blur();
  comment.hidden = true;
  reason.hidden = true;
  refusal.hidden = true;
}

/** Ask for the reason that an edit needs. `edit` is its JSON. */
export function ask(question, edit) {
  const draft = drafts.read(reason);
  open(reason, draft?.answer_to === edit ? draft : { question, answer_to: edit });
}

/** On a new page, show what was typed there and never saved. */
export function reopen() {
  if (!comment.hidden || !reason.hidden) return;
  if (drafts.read(comment)?.text) {
    open(comment, drafts.read(comment), { focus: false });
  } else if (drafts.read(reason)?.reason) {
    open(reason, drafts.read(reason), { focus: false });
  }
}

/** Say why something was not done, or with no text, stop saying so. */
export function refuse(text) {
  refusal.textContent = text;
  refusal.hidden = !text;
}
