"use strict";
// A column holds its distinct `values` once, and for each row a `code`: an index into them, or -1.
// Filters and sorting look at each distinct value once, and only one page of rows is in the DOM.

const PAGE_ROWS = 100;
const MENUS = ["suite", "solver", "status"];
const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  "=": (a, b) => a === b,
  ">=": (a, b) => a >= b,
  ">": (a, b) => a > b,
};
const data = JSON.parse(document.getElementById("data").textContent);
const colours = new Map(data.colours);
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function format(value) {
  if (typeof value !== "number") return value ?? "";
  const whole = Number.isInteger(value) || Math.abs(value) >= 99.95;
  return whole ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
}

function rowsWhere(column, test) {
  const passes = column.values.map(test);
  return (row) => passes[column.codes[row]];
}

// A word is a comparison such as seconds>1, or a status (sat finds neither unsat nor kissat),
// or else a piece of any text column.
function wordFilter(columns, word) {
  const [, name, sign, number] = word.match(/^(.+?)(<=|>=|<|>|=)(.+)$/) ?? [];
  const compared = columns.find((column) => column.numeric && column.name.toLowerCase() === name);
  if (compared) return rowsWhere(compared, (value) => COMPARISONS[sign](value, Number(number)));
  const status = columns.find((column) => column.name === "status");
  if (status?.values.includes(word)) return rowsWhere(status, (value) => value === word);
  const tests = columns
    .filter((column) => !column.numeric)
    .map((column) => rowsWhere(column, (value) => value.toLowerCase().includes(word)));
  return (row) => tests.some((test) => test(row));
}

// Gaps come last in both directions.
function sortRows(rows, column, direction) {
  const compare = column.numeric ? (a, b) => a - b : collator.compare;
  const { values, codes } = column;
  const ranks = new Int32Array(values.length + 1).fill(values.length);
  [...values.keys()]
    .sort((a, b) => direction * compare(values[a], values[b]))
    .forEach((code, rank) => (ranks[code + 1] = rank));
  rows.sort((a, b) => ranks[codes[a] + 1] - ranks[codes[b] + 1]);
}

function cell(column, row) {
  const value = column.values[column.codes[row]];
  const td = element("td", { textContent: format(value), title: value ?? "" });
  if (column.numeric) td.className = "number";
  if (column.name === "solver") {
    td.className = "solver";
    td.style.setProperty("--colour", colours.get(value) ?? "transparent");
  }
  return td;
}

class Table {
  constructor(section, columns) {
    section.append(document.getElementById("table").content.cloneNode(true));
    this.find = (selector) => section.querySelector(selector);
    this.columns = columns;
    this.rows = [...columns[0].codes.keys()];
    this.menus = columns
      .filter((column) => MENUS.includes(column.name))
      .map((column) => this.addMenu(column));
    columns.forEach((column) => this.addHeading(column));
    this.find(".filters").oninput = () => this.filter();
    this.find(".previous").onclick = () => this.show(this.start - PAGE_ROWS);
    this.find(".next").onclick = () => this.show(this.start + PAGE_ROWS);
    this.filter();
  }

  addMenu(column) {
    const select = element("select", { name: column.name, ariaLabel: column.name });
    select.add(new Option(`every ${column.name}`, ""));
    [...column.values.entries()]
      .sort((a, b) => collator.compare(a[1], b[1]))
      .forEach(([code, value]) => select.add(new Option(value, code)));
    this.find(".filters").append(select);
    return { column, select };
  }

  addHeading(column) {
    const heading = element("th", { className: column.numeric ? "number" : "" });
    heading.append(element("button", { textContent: column.name }));
    heading.onclick = () => {
      const descending = heading.ariaSort === "ascending";
      this.find("[aria-sort]")?.removeAttribute("aria-sort");
      heading.ariaSort = descending ? "descending" : "ascending";
      sortRows(this.rows, column, descending ? -1 : 1);
      this.filter();
    };
    this.find("thead tr").append(heading);
  }

  filter() {
    const query = this.find("input").value.toLowerCase().replace(/\s*([<>=])\s*/g, "$1");
    const tests = (query.match(/\S+/g) ?? []).map((word) => wordFilter(this.columns, word));
    for (const { column, select } of this.menus) {
      const code = select.value && Number(select.value);
      if (code !== "") tests.push((row) => column.codes[row] === code);
    }
    this.matches = this.rows.filter((row) => tests.every((test) => test(row)));
    this.show(0);
  }

  show(start) {
    const page = this.matches.slice(start, start + PAGE_ROWS);
    const total = this.matches.length;
    const body = this.find("tbody");
    body.replaceChildren();
    for (const row of page) body.insertRow().append(...this.columns.map((c) => cell(c, row)));
    this.start = start;
    this.find(".scroll").scrollTop = 0;
    this.find(".previous").disabled = start === 0;
    this.find(".next").disabled = start + PAGE_ROWS >= total;
    this.find(".previous").hidden = this.find(".next").hidden = total <= PAGE_ROWS;
    this.find("output").textContent = total
      ? `Rows ${format(start + 1)} to ${format(start + page.length)} of ${format(total)}`
      : "No row matches";
  }
}

for (const [id, columns] of Object.entries(data.tables)) {
  new Table(document.getElementById(id), columns);
}
