// Only a page of rows is in the document at a time, which keeps a large class quick.
const PAGE = 200;
const $ = (selector) => document.querySelector(selector);
const students = JSON.parse($("#rows").textContent).map(
  ([label, status, total, scores, daysLate, link, hasCode, notes, attention]) => {
    const cells = [label, status, total, ...scores, daysLate || null, notes || null, attention.join(" ") || null];
    return { cells, link, hasCode, text: [label, status, ...attention].join(" ").toLowerCase() };
  },
);
const collator = new Intl.Collator(undefined, { numeric: true });
let shown = PAGE;

function link(text, href) {
  return Object.assign(document.createElement("a"), { textContent: text, href });
}

function draw() {
  const words = $("#search").value.toLowerCase().split(/\s+/);
  const matching = students.filter((student) => words.every((word) => student.text.includes(word)));
  const body = document.createElement("tbody");
  for (const student of matching.slice(0, shown)) {
    const row = body.insertRow();
    for (const value of student.cells) {
      Object.assign(row.insertCell(), { textContent: value ?? "", className: typeof value === "number" ? "number" : "" });
    }
    row.cells[0].replaceChildren(link(student.cells[0], "feedback/" + student.link));
    row.insertCell().append(student.hasCode ? link("code", "code/" + student.link) : "");
  }
  $("#students tbody").replaceWith(body);
  $("#count").textContent = `${body.rows.length} of ${matching.length} shown`;
  $("#more").hidden = matching.length <= shown;
}

function sortBy(column, header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  document.querySelectorAll("#students th").forEach((other) => other.removeAttribute("aria-sort"));
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  students.sort((one, other) => {
    const [a, b] = [one.cells[column], other.cells[column]];
    if (a === null || b === null) return (a === null) - (b === null); // empty cells go last either way
    return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
  });
  draw();
}

document.querySelectorAll("#students th button").forEach((button, column) => {
  button.onclick = () => sortBy(column, button.parentElement);
});
$("#search").oninput = () => { shown = PAGE; draw(); };
$("#more").onclick = () => { shown += PAGE; draw(); };
draw();
