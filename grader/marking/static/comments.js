// The form for a comment, which offers earlier comments while one is typed.

import * as dock from "./dock.js";
import * as drafts from "./drafts.js";
import * as lines from "./lines.js";

const MOST_OFFERED = 5;
const form = document.getElementById("comment");
const text = form.elements.text;
const list = document.getElementById("suggestions");

let earlier = []; // All the class's comments, commonest first.
let offered = [];
let selected = -1;

/** Open the form for the chosen lines. Text that was typed and not saved is still there. */
export function start() {
  const draft = drafts.read(form);
  const place = lines.place();
  if (!draft?.text) {
    dock.open(form, place);
  } else {
    dock.open(form, place.line ? { ...draft, ...place } : draft);
  }
}

export function rewrite(comment) {
  dock.open(form, comment);
}

form.addEventListener("opened", async () => {
  showPlace();
  offer([]);
  try {
    const answer = await fetch(document.getElementById("page").dataset.suggestionsUrl);
    earlier = await answer.json();
  } catch {
    // A comment can be typed without them, and saving it will say what is wrong.
  }
  offer(matches());
});

document.addEventListener("lines-chosen", () => {
  if (form.hidden) return;
  drafts.fill(form, { ...drafts.valuesOf(form), ...lines.place() });
  drafts.keep(form);
  showPlace();
  text.focus({ preventScroll: true });
});

function showPlace() {
  const { key, line, last_line: lastLine } = drafts.valuesOf(form);
  let place = "on the work as a whole";
  if (document.querySelector("[data-student]")) {
    place = "for each ticked student, at their own lines";
  } else if (line) {
    place = line === lastLine ? `on line ${line}` : `on lines ${line} to ${lastLine}`;
  }
  document.getElementById("comment-place").textContent = key ? `${place}, rewritten` : place;
}

function matches() {
  const words = text.value.toLowerCase().split(/\s+/);
  const fits = (comment) => words.every((word) => comment.text.toLowerCase().includes(word));
  return earlier.filter(fits).slice(0, MOST_OFFERED);
}

function offer(comments) {
  offered = comments;
  list.replaceChildren(...comments.map(optionFor));
  select(-1);
}

function optionFor(comment, index) {
  const option = document.createElement("div");
  option.id = `suggestion-${index}`;
  option.setAttribute("role", "option");
  option.textContent = comment.points ? `${comment.text} (${comment.points})` : comment.text;
  option.addEventListener("click", () => take(comment));
  return option;
}

function select(index) {
  selected = index;
  for (const [position, option] of [...list.children].entries()) {
    option.setAttribute("aria-selected", position === index);
  }
  text.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
}

function take(comment) {
  drafts.fill(form, { ...drafts.valuesOf(form), ...comment, points: comment.points || "" });
  drafts.keep(form);
  offer([]);
  text.focus();
}

text.addEventListener("input", () => offer(matches()));

text.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "ArrowDown" && selected < offered.length - 1) {
    select(selected + 1);
  } else if (event.key === "ArrowUp" && selected >= 0) {
    select(selected - 1);
  } else if (event.key === "Enter" && selected >= 0) {
    take(offered[selected]);
  } else if (event.key === "Enter" && !event.shiftKey) {
    form.requestSubmit();
  } else {
    return;
  }
  event.preventDefault();
});
