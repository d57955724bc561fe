"use strict";
// Sorts, filters and folds each list, and reads the chart of time. Everything on the page is there without this.

const FOLDED_ROWS = 10; // as in the style sheet
const natural = new Intl.Collator("en", { numeric: true });

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const cells = (row) => [...row.rows[0].cells];

function sortable(table) {
  const heads = cells(table.tHead);
  table.classList.add("sortable");
  heads.forEach((head, column) => {
    const label = head.querySelector(".label");
    const button = make("button", { type: "button", className: "label", textContent: label.textContent });
    label.replaceWith(button);
    const numeric = head.classList.contains("number");
    button.addEventListener("click", () => {
      const descending = head.ariaSort ? head.ariaSort === "ascending" : numeric;
      heads.forEach((other) => (other.ariaSort = null));
      head.ariaSort = descending ? "descending" : "ascending";
      const cell = (row) => row.rows[0].cells[column];
      const number = (row) => Number(cell(row).dataset.value ?? -Number.MAX_VALUE);
      const order = (a, b) =>
        numeric ? number(a) - number(b) : natural.compare(cell(a).textContent, cell(b).textContent);
      table.append(...[...table.tBodies].sort((a, b) => (descending ? order(b, a) : order(a, b))));
    });
  });
}

// A word that is a whole name somewhere, such as `$` or `v1`, matches only that name. Any other matches a part.
function filterable(list, table) {
  const rows = [...table.tBodies];
  const names = (row) => cells(row).filter((cell) => !cell.classList.contains("number"));
  const texts = rows.map((row) => names(row).map((cell) => cell.textContent.toLowerCase()));
  const whole = new Set(texts.flat());
  const has = (cells, word) => cells.some((cell) => (whole.has(word) ? cell === word : cell.includes(word)));
  const input = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows" });
  const status = make("p", { className: "legend", role: "status" });
  list.querySelector("h2").before(input);
  table.parentNode.after(status);
  input.addEventListener("input", () => {
    const typed = input.value.trim().toLowerCase();
    const words = typed && whole.has(typed) ? [typed] : typed.split(/\s+/).filter(Boolean);
    rows.forEach((row, index) => (row.hidden = !words.every((word) => has(texts[index], word))));
    list.classList.toggle("filtered", words.length > 0);
    status.textContent = words.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows match.` : "";
  });
}

function foldable(list, table) {
  const button = make("button", { type: "button", className: "more" });
  const toggle = () => {
    const folded = list.classList.toggle("folded");
    button.textContent = folded ? `Show all ${table.tBodies.length}` : "Show fewer";
    button.ariaExpanded = String(!folded);
    return folded;
  };
  button.addEventListener("click", () => {
    if (toggle()) return button.scrollIntoView({ block: "nearest" });
    // The button has moved far down, so the focus goes to the first new row.
    const row = table.tBodies[FOLDED_ROWS];
    (row.querySelector("summary") ?? Object.assign(row, { tabIndex: -1 })).focus();
  });
  table.parentNode.after(button);
  toggle();
}

function openable(row) {
  const details = row.querySelector("details");
  row.rows[0].addEventListener("click", (event) => {
    if (!event.target.closest("summary") && getSelection().isCollapsed) details.open = !details.open;
  });
}

function readable(section) {
  const chart = section.querySelector(".chart > svg");
  const dots = [...chart.querySelectorAll("circle")];
  const figures = section.querySelector(".steps").children;
  const readout = make("p", { className: "readout" });
  let current = dots.length - 1;
  const show = (step) => {
    dots[current].classList.remove("current");
    current = Math.max(0, Math.min(dots.length - 1, step));
    dots[current].classList.add("current");
    readout.replaceChildren(...figures[current].cloneNode(true).childNodes);
    Object.assign(chart, { ariaValueNow: current, ariaValueText: readout.textContent });
  };
  const point = (event) => {
    const box = chart.getBoundingClientRect();
    const place = (100 * (event.clientX - box.left)) / box.width;
    const gaps = dots.map((dot) => Math.abs(parseFloat(dot.getAttribute("cx")) - place));
    show(gaps.indexOf(Math.min(...gaps)));
  };
  Object.assign(chart, { role: "slider", tabIndex: 0, ariaValueMin: 0, ariaValueMax: current });
  chart.addEventListener("pointerdown", point);
  chart.addEventListener("pointermove", point);
  chart.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1, Home: -dots.length, End: dots.length }[event.key];
    if (!move) return;
    event.preventDefault();
    show(current + move);
  });
  chart.parentNode.before(readout);
  show(current);
}

for (const list of document.querySelectorAll(".list")) {
  const table = list.querySelector("table");
  const rows = table.tBodies.length;
  if (rows > 2 && !table.querySelector("td.prose:first-child")) {
    sortable(table);
    if (rows > 7) filterable(list, table);
  }
  if (rows > FOLDED_ROWS + 2) foldable(list, table);
  table.querySelectorAll("tbody:has(details)").forEach(openable);
}
document.querySelectorAll("#time").forEach(readable);
