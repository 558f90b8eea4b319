// Fetch a page from the server, and put it in place of the one on the screen.
// Each function returns whether it did.

import * as dock from "./dock.js";
import * as drafts from "./drafts.js";
import * as lines from "./lines.js";

export const NO_SERVER = "The server does not answer. Is `grader mark` still running?";

export async function visit(url) {
  const fetched = await fetchPage(url);
  if (!fetched) return false;
  if (fetched.url !== location.href) history.pushState(null, "", fetched.url);
  show(fetched.page);
  return true;
}

export async function reload() {
  const fetched = await fetchPage(location.href);
  if (!fetched) return false;
  show(fetched.page);
  return true;
}

async function fetchPage(url) {
  try {
    const answer = await fetch(url);
    const text = await answer.text();
    if (answer.headers.get("Content-Type").startsWith("text/html")) {
      const page = new DOMParser().parseFromString(text, "text/html");
      if (page.getElementById("page")) return { url: answer.url, page };
    }
    dock.refuse(text);
  } catch {
    dock.refuse(NO_SERVER);
  }
  return null;
}

function show(page) {
  const old = document.getElementById("page");
  const fresh = document.adoptNode(page.getElementById("page"));
  document.title = page.title;
  if (fresh.dataset.subject === old.dataset.subject) {
    replaceInPlace(old, fresh);
  } else {
    moveOn(old, fresh);
  }
}

/** Show another subject. What was typed while its page was on the way is meant for it. */
function moveOn(old, fresh) {
  const field = document.activeElement.name ? document.activeElement : null;
  if (field) drafts.drop(field.form);
  old.replaceWith(fresh);
  const form = field && document.getElementById(field.form.id);
  if (form) {
    drafts.fill(form, drafts.valuesOf(field.form));
    drafts.keep(form);
  }
  drafts.restoreAll();
  lines.clear();
  dock.reopen();
  window.scrollTo(0, 0);
  (form?.elements[field.name] ?? fresh.querySelector("[autofocus]"))?.focus();
}

/** Show the same subject anew, and keep all that the marker has opened, ticked or begun to type. */
function replaceInPlace(old, fresh) {
  const counterpart = (element) => fresh.querySelector(`#${element.id}`) ?? {};
  for (const details of old.querySelectorAll("details[id]")) counterpart(details).open = details.open;
  for (const box of old.querySelectorAll("[type=checkbox][id]")) counterpart(box).checked = box.checked;
  const focused = selectorOf(document.activeElement);
  const panelScroll = old.querySelector(".panel")?.scrollTop;
  const windowScroll = window.scrollY;

  old.replaceWith(fresh);
  drafts.restoreAll();
  lines.show();
  window.scrollTo(0, windowScroll);
  fresh.querySelector(".panel")?.scrollTo(0, panelScroll);
  if (focused) fresh.querySelector(focused)?.focus({ preventScroll: true });
}

/** A selector that finds the same control on the new page, if there is a way to tell. */
function selectorOf(element) {
  if (element.form && element.name) return `#${element.form.id} [name=${element.name}]`;
  if (element.dataset.key) return `[data-key="${element.dataset.key}"]`;
  return element.id ? `#${element.id}` : null;
}
