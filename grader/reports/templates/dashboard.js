"use strict";
const table = document.getElementById("class");
const filter = document.getElementById("filter");
const show = document.getElementById("show");
const plain = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const rows = Array.from(table.tBodies[0].rows, row => ({
  row,
  text: plain(row.dataset.text),
  marks: ` ${row.dataset.marks} `,
  cells: Array.from(row.cells, cell => cell.textContent.trim()),
}));

function narrow() {
  const words = plain(filter.value).split(/\s+/);
  let shown = 0;
  for (const {row, text, marks} of rows) {
    const fits = words.every(word => text.includes(word)) && (!show.value || marks.includes(` ${show.value} `));
    if (row.hidden === fits) row.hidden = !fits;
    shown += fits;
  }
  document.getElementById("count").textContent = `${shown} of ${rows.length} students`;
}

function sortBy(heading) {
  const column = heading.cellIndex;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const numeric = heading.classList.contains("number");
  const collator = new Intl.Collator(undefined, {numeric: true});
  // Students without a score come last either way: no grade is not a zero.
  const unscored = each => numeric && each.cells[3] === "";
  const value = each => parseFloat(each.cells[column]) || 0;
  rows.sort((a, b) => unscored(a) - unscored(b) ||
    sign * (numeric ? value(a) - value(b) : collator.compare(a.cells[column], b.cells[column])));
  // Emptying the table first spares the browser an update for each row that moves.
  table.tBodies[0].replaceChildren();
  table.tBodies[0].append(...rows.map(each => each.row));
}

table.tHead.addEventListener("click", event => {
  const heading = event.target.closest("th");
  if (heading && heading.querySelector("button")) sortBy(heading);
});
document.addEventListener("click", event => {
  const link = event.target.closest("a[data-mark]");
  if (!link) return;
  const option = document.getElementById("chosen");
  Object.assign(option, {value: link.dataset.mark, textContent: link.dataset.label, hidden: false, selected: true});
  filter.value = "";
  narrow();
});
filter.addEventListener("input", narrow);
show.addEventListener("change", narrow);
document.querySelector(".controls").hidden = false;
narrow();
