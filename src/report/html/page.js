"use strict";
// Sorts, filters and folds each list. Everything on the page is there without this.

const FOLDED_ROWS = 10; // as in the style sheet
const natural = new Intl.Collator("en", { numeric: true });

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const line = (row) => row.querySelector("summary") ?? row;

function sortable(list, body) {
  const heads = [...list.querySelector(".head").children];
  heads.forEach((head, column) => {
    const label = head.querySelector(".label");
    const button = make("button", { type: "button", className: "label", textContent: label.textContent });
    label.replaceWith(button);
    const numeric = head.classList.contains("number");
    button.addEventListener("click", () => {
      const descending = head.ariaSort ? head.ariaSort === "ascending" : numeric;
      heads.forEach((other) => (other.ariaSort = null));
      head.ariaSort = descending ? "descending" : "ascending";
      const cell = (row) => line(row).children[column];
      const number = (row) => Number(cell(row).dataset.value ?? -Number.MAX_VALUE);
      const order = (a, b) =>
        numeric ? number(a) - number(b) : natural.compare(cell(a).textContent, cell(b).textContent);
      body.append(...[...body.children].sort((a, b) => (descending ? order(b, a) : order(a, b))));
    });
  });
}

function filterable(list, body) {
  const rows = [...body.children];
  const texts = rows.map((row) => [...line(row).children].map((cell) => cell.textContent).join(" ").toLowerCase());
  const input = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows" });
  const matches = make("p", { className: "muted cap", role: "status" });
  list.querySelector("h2").before(input);
  list.append(matches);
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
    list.classList.toggle("filtered", words.length > 0);
    matches.textContent = words.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows match.` : "";
  });
}

function foldable(list, body) {
  const button = make("button", { type: "button", className: "more" });
  const toggle = () => {
    button.textContent = list.classList.toggle("folded") ? `Show all ${body.children.length}` : "Show fewer";
  };
  button.addEventListener("click", toggle);
  (body.closest(".scroll") ?? body).after(button);
  toggle();
}

for (const list of document.querySelectorAll(".list")) {
  const body = list.querySelector(".rows");
  const rows = body.children.length;
  if (rows > 1) sortable(list, body);
  if (rows > 4) filterable(list, body);
  if (rows > FOLDED_ROWS + 2) foldable(list, body);
}
