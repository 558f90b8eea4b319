// Which lines of the source are chosen, for a comment. A range lies within one file.

let anchor = null; // Where the range started, as an index into `allLines()`.
let cursor = null; // Where it ends.

function allLines() {
  return [...document.querySelectorAll("pre[data-line]")];
}

export function choose(line, extend) {
  const lines = allLines();
  cursor = lines.indexOf(line);
  if (!extend || lines[anchor]?.parentNode !== line.parentNode) anchor = cursor;
  if (extend) getSelection().removeAllRanges();
  show();
  document.dispatchEvent(new Event("lines-chosen"));
}

/** Go one line down or up. With none chosen yet, start at the first that is on the screen. */
export function move(step, extend) {
  const lines = allLines();
  const isOnScreen = (line) => line.getBoundingClientRect().top > 0;
  const line = cursor === null ? lines.find(isOnScreen) : lines[cursor + step];
  if (!line) return;
  line.closest("details").open = true;
  choose(line, extend);
  line.scrollIntoView({ block: "nearest" });
}

export function clear() {
  anchor = null;
  cursor = null;
  show();
}

function chosenLines() {
  if (cursor === null) return [];
  return allLines().slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1);
}

export function show() {
  for (const line of document.querySelectorAll("pre.chosen")) line.classList.remove("chosen");
  for (const line of chosenLines()) line.classList.add("chosen");
}

/** The chosen lines, as the fields of a comment. */
export function place() {
  const lines = chosenLines();
  if (lines.length === 0) return { file: "", line: "", last_line: "" };
  return {
    file: JSON.parse(lines[0].parentNode.dataset.file).name,
    line: lines[0].dataset.line,
    last_line: lines.at(-1).dataset.line,
  };
}
