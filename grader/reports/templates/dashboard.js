"use strict";
// The URL's query holds the filter and the order, so Back, a reload and a bookmark all keep them.
const table = document.getElementById("class");
const headings = Array.from(table.tHead.rows[0].cells);
const controls = {
  filter: document.getElementById("filter"),
  show: document.getElementById("show"),
  section: document.getElementById("section"),
};
const plain = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const rows = Array.from(table.tBodies[0].rows, row => ({
  row,
  text: plain(row.dataset.text),
  marks: row.dataset.marks.split(" "),
}));
let sorted = "";  // a column's key, with a "-" before it for descending order

function narrow() {
  const words = plain(controls.filter.value).split(/\s+/);
  const mark = controls.show.value;
  const section = controls.section.value;
  let shown = 0;
  for (const {row, text, marks} of rows) {
    // The status is the first mark. It must match from its start: "graded" is not "ungraded".
    const fits = words.every(word => text.includes(word) || marks[0].startsWith(word)) &&
      (!mark || marks.includes(mark)) && (!section || row.dataset.section === section);
    if (row.hidden === fits) row.hidden = !fits;
    shown += fits;
  }
  const count = `${shown} of ${rows.length} students`;
  const chosen = [];
  if (mark) chosen.push(controls.show.selectedOptions[0].textContent);
  if (section) chosen.push(`section ${section}`);
  if (controls.filter.value.trim()) chosen.push(`matching "${controls.filter.value.trim()}"`);
  document.getElementById("count").textContent = count;
  table.caption.textContent = chosen.length ? `Filtered to ${count}: ${chosen.join("; ")}` : "";
}

function sort(order) {
  if (order === sorted) return;
  sorted = order;
  const sign = order.startsWith("-") ? -1 : 1;
  const heading = headings.find(each => each.dataset.key === order.replace(/^-/, ""));
  for (const each of headings) each.removeAttribute("aria-sort");
  const ordered = rows.map(each => each.row);
  if (heading) {
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    ordered.sort(comparison(heading, sign));
  }
  // Emptying the table first spares the browser an update for each row that moves.
  table.tBodies[0].replaceChildren();
  table.tBodies[0].append(...ordered);
}

function comparison(heading, sign) {
  const column = heading.cellIndex;
  if (!heading.classList.contains("number")) {
    const collator = new Intl.Collator(undefined, {numeric: true});
    return (a, b) => sign * collator.compare(a.cells[column].textContent, b.cells[column].textContent);
  }
  // Cells without a value come last either way: no grade is not a zero.
  const value = row => parseFloat(row.cells[column].dataset.value);
  return (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
}

// A test or a finding is in the list only once it has been chosen.
function offer(mark) {
  const links = Array.from(document.querySelectorAll("a[data-mark]"));
  const link = links.find(each => each.dataset.mark === mark);
  if (!link) return;
  const option = document.getElementById("chosen");
  Object.assign(option, {value: mark, textContent: link.dataset.label, hidden: false});
}

function readUrl() {
  const query = new URLSearchParams(location.search);
  offer(query.get("show"));
  for (const [name, control] of Object.entries(controls)) {
    control.value = query.get(name) || "";
    if (control.selectedIndex < 0) control.value = "";
  }
  sort(query.get("sort") || "");
  narrow();
}

function writeUrl() {
  const query = new URLSearchParams();
  for (const [name, control] of Object.entries(controls)) {
    if (control.value) query.set(name, control.value);
  }
  if (sorted) query.set("sort", sorted);
  const url = new URL(location.href);
  url.search = query;
  history.replaceState(null, "", url);
}

table.tHead.addEventListener("click", event => {
  const key = event.target.closest("th")?.dataset.key;
  if (!key) return;
  sort(sorted === key ? `-${key}` : key);
  writeUrl();
});
document.addEventListener("click", event => {
  const link = event.target.closest("a[data-mark]");
  if (!link) return;
  offer(link.dataset.mark);
  controls.show.value = link.dataset.mark;
  controls.filter.value = controls.section.value = "";
  narrow();
  writeUrl();
});
for (const control of Object.values(controls)) {
  control.addEventListener("input", () => {
    narrow();
    writeUrl();
  });
}
addEventListener("pageshow", readUrl);
addEventListener("popstate", readUrl);
document.querySelector(".controls").hidden = false;
readUrl();
