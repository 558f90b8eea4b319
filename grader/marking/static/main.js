// The marking page's keys and clicks. Start here.
//
// The server renders every page, and marks what can be done with attributes:
//   data-key    the key that presses a button, follows a link or goes to a field
//   data-edit   the edit that a button or a form sends
//   data-ask    a question, whose answer is the reason for the edit in `data-answer-to`

import * as comments from "./comments.js";
import * as dock from "./dock.js";
import * as drafts from "./drafts.js";
import * as lines from "./lines.js";
import * as page from "./page.js";
import * as saving from "./saving.js";
import { inTurn } from "./turns.js";

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Escape") {
    letGo();
  } else if (!isForTyping(event.target) && obey(event)) {
    event.preventDefault();
  }
});

/** Leave the forms and the chosen lines. What was typed stays as a draft. */
function letGo() {
  dock.close();
  lines.clear();
  document.activeElement.blur();
}

function isForTyping(element) {
  return element.matches("textarea, select, input:not([type=checkbox])");
}

/** Act on a key, and return whether it was one of ours. */
function obey(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "j" || key === "k") {
    inTurn(() => lines.move(key === "j" ? 1 : -1, event.shiftKey));
  } else if (key === "c" && document.querySelector("[data-comment]")) {
    comments.start();
  } else if (key === "a" || key === "p") {
    goToField(key);
  } else if (/^([0-9ghnouy]|ArrowLeft|ArrowRight)$/.test(key)) {
    // A key that is held down must not mark a whole class.
    if (!event.repeat) press(key);
  } else {
    return false;
  }
  return true;
}

function elementFor(key) {
  return document.querySelector(`[data-key="${key}"]`);
}

function goToField(key) {
  const field = elementFor(key);
  if (!field) return;
  field.closest("details")?.setAttribute("open", "");
  field.focus();
  field.select();
}

/** Keys may come faster than pages. Each acts on the page that the keys before it have led to. */
function press(key) {
  if (elementFor(key)?.href) letGo();
  inTurn(() => {
    const element = elementFor(key);
    if (!element) return undefined;
    return element.href ? page.visit(element.href) : saving.save(saving.editOf(element));
  });
}

document.addEventListener("click", (event) => {
  const element = event.target.closest("a, button, pre[data-line]");
  if (!element) return;
  if (element.matches("pre")) {
    lines.choose(element, event.shiftKey);
  } else if (element.matches("a")) {
    followLink(element, event);
  } else if (element.matches("[data-edit]")) {
    const edit = saving.editOf(element);
    inTurn(() => saving.save(edit));
  } else if (element.matches("[data-ask]")) {
    dock.ask(element.dataset.ask, element.dataset.answerTo);
  } else if (element.matches("[data-comment]")) {
    comments.start();
  } else if (element.matches("[data-rewrite]")) {
    comments.rewrite(JSON.parse(element.dataset.rewrite));
  } else if (element.matches("[data-close]")) {
    dock.close();
  }
});

function followLink(link, event) {
  const opensElsewhere = link.target || event.ctrlKey || event.metaKey || event.shiftKey;
  if (opensElsewhere || link.hash) return;
  event.preventDefault();
  letGo();
  inTurn(() => page.visit(link.href));
}

document.addEventListener("dblclick", (event) => {
  if (event.target.closest("pre[data-line]")) comments.start();
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.dataset.regrade) {
    inTurn(() => saving.regrade(form));
  } else {
    saving.submit(form);
  }
});

document.addEventListener("input", (event) => drafts.keep(event.target.form));
window.addEventListener("popstate", () => {
  letGo();
  inTurn(() => page.reload());
});

drafts.restoreAll();
dock.reopen();
saving.offerUnsaved();
document.body.dataset.ready = "true";
