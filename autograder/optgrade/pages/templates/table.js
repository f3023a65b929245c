// The table of students. A row has `cells` and `links` by column, and may have `code` and `history`.
// Only a page of rows is in the document at a time, which keeps a large class quick.
const PAGE = 200;
const $ = (selector) => document.querySelector(selector);
const headers = [...document.querySelectorAll("#students th:has(button)")];
const collator = new Intl.Collator(undefined, { numeric: true });
const loosely = new Intl.Collator("en", { sensitivity: "base" });
const students = JSON.parse($("#rows").textContent);
// The address holds the search and the order, so that Back returns to them.
const view = new URLSearchParams(location.hash.slice(1));
const plainLetters = new Map();
let shown = PAGE;

// Without case or accents. Letters such as ø and ß have no accent to take off, but the collator knows their kin.
function plain(text) {
  return text.normalize("NFKD").replace(/[\p{M}\p{Cf}]/gu, "").toLowerCase().replace(/[^\0-\x7f]/gu, (letter) => {
    if (!plainLetters.has(letter)) {
      const kin = [..."abcdefghijklmnopqrstuvwxyz", "ss", "ae", "oe"].find((each) => !loosely.compare(each, letter));
      plainLetters.set(letter, kin ?? letter);
    }
    return plainLetters.get(letter);
  });
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function drawRow(body, student) {
  const row = body.insertRow();
  student.cells.forEach((value, column) => {
    const href = student.links[column];
    const text = element("bdi", {}, value ?? "");
    const cell = element("td", { className: headers[column].className }, href ? element("a", { href }, text) : text);
    if (value !== null) cell.dataset.heading = headers[column].textContent;
    row.append(cell);
  });
  const last = row.insertCell();
  if (student.code) last.append(element("a", { href: student.code }, "code"));
  if (student.history?.length) {
    const events = element("ul", {}, ...student.history.map((event) => element("li", {}, event)));
    const below = body.insertRow();
    below.append(element("td", { colSpan: row.cells.length }, events));
    Object.assign(below, { className: "history", hidden: true });
    const button = element("button", { ariaExpanded: "false" }, "history");
    button.onclick = () => {
      below.hidden = !below.hidden;
      button.ariaExpanded = String(!below.hidden);
    };
    last.append(button);
  }
}

function draw() {
  const words = plain($("#search").value).split(/\s+/);
  const matching = students.filter((student) => words.every((word) => student.text.includes(word)));
  const body = document.createElement("tbody");
  matching.slice(0, shown).forEach((student) => drawRow(body, student));
  $("#students tbody").replaceWith(body);
  $("#count").textContent = `${Math.min(shown, matching.length)} of ${matching.length} shown`;
  $("#more").hidden = matching.length <= shown;
  fit();
}

// Where the columns do not fit, each student becomes a card, so that nothing is cut off.
function fit() {
  const table = $("#students");
  table.classList.remove("cards");
  table.classList.toggle("cards", table.offsetWidth > table.parentElement.clientWidth);
}

function sortBy(column, order) {
  headers.forEach((header, other) => (header.ariaSort = other === column ? order : null));
  const sign = order === "ascending" ? 1 : -1;
  students.sort((one, other) => {
    const [a, b] = [one.cells[column], other.cells[column]];
    if (a === null || b === null) return (a === null) - (b === null); // empty cells go last either way
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  });
}

function remember(changes) {
  Object.entries(changes).forEach(([key, value]) => view.set(key, value));
  history.replaceState(null, "", `#${view}`);
  shown = PAGE;
  draw();
}

for (const student of students) {
  student.text = plain(student.cells.filter((cell) => typeof cell === "string").join(" "));
}
headers.forEach((header, column) => {
  header.firstElementChild.onclick = () => {
    const order = header.ariaSort === "ascending" ? "descending" : "ascending";
    sortBy(column, order);
    remember({ column, order });
  };
});
onresize = fit;
$("#search").oninput = () => remember({ search: $("#search").value });
$("#more").onclick = () => {
  shown += PAGE;
  draw();
};
$("#search").value = view.get("search") ?? "";
if (headers[view.get("column")]) sortBy(Number(view.get("column")), view.get("order"));
draw();
