// Send edits to the server. The page says "Saved" only once the server has one on its disk.
//
// The browser keeps each edit until then. One that fails is shown until it is sent again or
// discarded. It keeps its ID, so it counts once even if only the server's answer was lost.

import * as dock from "./dock.js";
import * as drafts from "./drafts.js";
import * as page from "./page.js";
import * as storage from "./storage.js";
import { inTurn } from "./turns.js";

const BAD_INPUT = [400, 413];
const LARGEST_UPLOAD_MB = 5;
const status = document.getElementById("status");
const banner = document.getElementById("unsaved");

// Each is {edit, draft}: the edit, and what was typed for it, if anything.
let unsaved = [];

/** The edit of a button or a form, for the students that the page is about. */
export function editOf(element) {
  const edit = JSON.parse(document.getElementById("page").dataset.fields);
  const members = [...document.querySelectorAll("[data-student]")];
  if (members.length > 0) {
    edit.students = members.filter((box) => box.checked).map((box) => box.dataset.student);
    edit.done = document.getElementById("done")?.checked ?? true;
  }
  return { ...edit, ...JSON.parse(element.dataset.edit), id: newId() };
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Save what a form holds. If that fails, the form gets it back. */
export function submit(form) {
  const values = drafts.valuesOf(form);
  // However long the save takes, the next keys are commands, and the form is free again.
  drafts.drop(form);
  document.activeElement.blur();
  dock.close();

  async function saveValues() {
    const edit = { ...editOf(form), ...JSON.parse(values.answer_to ?? "{}") };
    for (const [name, value] of Object.entries(values)) {
      if (value !== "") edit[name] = value;
    }
    const draft = { name: drafts.nameOf(form), values };
    return (await attachFiles(form, edit)) && save(edit, draft, form.dataset.then);
  }
  inTurn(saveValues, () => giveBack(form, values));
}

function giveBack(form, values) {
  if (drafts.read(form)) return; // The marker has begun another.
  drafts.fill(form, values);
  drafts.keep(form);
  drafts.restoreAll();
  form.hidden = false;
}

async function attachFiles(form, edit) {
  const files = [...(form.elements.uploads?.files ?? [])];
  if (files.reduce((bytes, file) => bytes + file.size, 0) > LARGEST_UPLOAD_MB * 2 ** 20) {
    dock.refuse(`Supplied files may hold ${LARGEST_UPLOAD_MB} MB in all.`);
    return false;
  }
  if (files.length > 0) {
    edit.uploads = await Promise.all(files.map(async (file) => [file.name, await base64(file)]));
  }
  return true;
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** Save an edit, and show the page anew or go on to `then`. Returns whether it was saved. */
export async function save(edit, draft = null, then = null) {
  if (unsaved.length > 0) {
    dock.refuse("First try the unsaved edit again, or discard it.");
    return false;
  }
  const answer = await send({ edit, draft });
  if (!answer) return false;
  const destination = then ?? answer.show;
  await (destination ? page.visit(destination) : page.reload());
  return true;
}

/** Returns the server's answer if the edit is saved, and otherwise null. */
async function send(attempt) {
  storage.write(`unsaved ${attempt.edit.id}`, { ...attempt, at: Date.now() });
  dock.refuse("");
  showStatus("saving", "Saving…");
  const answer = await post(document.getElementById("page").dataset.editUrl, attempt.edit);
  if (answer.status === 200) {
    forget(attempt);
    if (attempt.draft) forgetDraft(attempt.draft);
    showStatus("saved", "Saved");
    return JSON.parse(answer.text);
  }
  showStatus("failed", "Not saved");
  if (BAD_INPUT.includes(answer.status)) {
    forget(attempt); // Sending it again would not help.
    dock.refuse(answer.text);
  } else {
    if (!unsaved.includes(attempt)) unsaved.push(attempt);
    showBanner(answer.text);
  }
  return null;
}

async function post(url, body) {
  try {
    const headers = { "Content-Type": "application/json" };
    const answer = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    return { status: answer.status, text: await answer.text() };
  } catch {
    return { status: 0, text: page.NO_SERVER };
  }
}

function forget(attempt) {
  storage.remove(`unsaved ${attempt.edit.id}`);
  unsaved = unsaved.filter((other) => other !== attempt);
  banner.hidden = unsaved.length === 0;
}

/** Drop a draft that was given back and is now saved, unless the marker has changed it since. */
function forgetDraft(draft) {
  if (JSON.stringify(storage.read(draft.name)) !== JSON.stringify(draft.values)) return;
  storage.remove(draft.name);
  dock.close();
}

function showStatus(state, text) {
  status.dataset.state = state;
  status.textContent = text;
}

function showBanner(reason) {
  const { text, reason: given, name, item, do: verb } = unsaved[0].edit;
  const what = text ?? given ?? name ?? item ?? verb;
  document.getElementById("unsaved-reason").textContent = `“${what}”: ${reason}`;
  banner.hidden = false;
}

/** Show the edits that an earlier visit could not confirm. */
export function offerUnsaved() {
  unsaved = storage.readAll("unsaved ").sort((one, other) => one.at - other.at);
  if (unsaved.length > 0) showBanner("The server did not confirm this.");
}

document.getElementById("retry").addEventListener("click", () => {
  inTurn(async () => {
    while (unsaved.length > 0) {
      if (!(await send(unsaved[0]))) return false;
    }
    return page.reload();
  });
});

document.getElementById("discard").addEventListener("click", () => {
  forget(unsaved[0]);
  dock.refuse("");
  if (unsaved.length > 0) showBanner("The server did not confirm this.");
});

export async function regrade(form) {
  showStatus("saving", "Regrading…");
  const keepHigher = form.elements.keep_higher.checked;
  const answer = await post(form.dataset.regrade, { keep_higher: keepHigher });
  if (answer.status !== 200) {
    showStatus("failed", "Not regraded");
    dock.refuse(answer.text);
    return false;
  }
  await page.reload();
  showStatus("saved", "Regraded");
  const summary = document.getElementById("regrade-summary");
  if (summary) summary.textContent = JSON.parse(answer.text).summary;
  return true;
}
