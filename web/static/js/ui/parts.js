// The pieces that pages are made of.

import { address } from "../address.js";
import { h } from "./dom.js";
import { figure, listed } from "./words.js";

export const link = (path, text, params) => h("a", { href: address(path, params) }, text);
export const flowLink = (id, text = id) => link(`flows/${id}`, text);
export const stepLinks = (ids) => listed(ids.map((id) => link(`steps/${id}`, id)));
export const tags = (names) =>
  h(
    "span.tags",
    names.map((name) => h("span.tag", name)),
  );
export const flowTags = (names) =>
  h(
    "span.tags",
    names.map((tag) => h("a.tag", { href: address("flows", { tag }) }, tag)),
  );
export const nothing = () => h("span.muted", "–");
export const complaint = (text) => h("p.complaint", { role: "alert" }, text);
export const button = (text, onclick, props = {}) => h("button", { type: "button", onclick, ...props }, text);

export function heading(title, { above, below, actions } = {}) {
  return h(
    "header.heading",
    h("div", above && h("div.above", above), h("h1", title), below && h("div.below", below)),
    h("div.actions", actions),
  );
}

export function card(title, tools, ...content) {
  return h(
    "section.card",
    { "aria-label": title },
    h("header", h("h2", title), h("div.actions", tools)),
    content,
  );
}

export const empty = (title, ...advice) => h("div.empty", h("h2", title), h("p", advice));

/** `columns` maps each title to a function from a row to its cell. */
export function table(rows, columns, kind) {
  const cells = Object.values(columns);
  return h(
    "div.scrolls",
    h(
      "table",
      { class: kind },
      h(
        "thead",
        h(
          "tr",
          Object.keys(columns).map((title) => h("th", { scope: "col" }, title)),
        ),
      ),
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            cells.map((cell) => h("td", cell(row))),
          ),
        ),
      ),
    ),
  );
}

export function search(label, value, onInput) {
  const oninput = (event) => onInput(event.target.value);
  return h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    spellcheck: "false",
    value,
    oninput,
  });
}

export function select(label, options, chosen, onChoice) {
  return h(
    "select",
    { "aria-label": label, onchange: (event) => onChoice(event.target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/** Shows a long list a page at a time. */
export class Pager {
  number = 0;

  constructor(size, onTurn) {
    this.size = size;
    this.onTurn = onTurn;
  }

  slice(rows) {
    this.total = rows.length;
    this.last = Math.max(0, Math.ceil(rows.length / this.size) - 1);
    this.number = Math.min(this.number, this.last);
    return rows.slice(this.number * this.size, (this.number + 1) * this.size);
  }

  /** For the list that was last sliced. */
  controls() {
    const first = this.number * this.size;
    const turn = (text, label, number) => {
      const stuck = number === this.number || number < 0 || number > this.last;
      const onclick = () => {
        if (!stuck) this.number = number;
        this.onTurn();
      };
      return button(text, onclick, { "aria-label": label, title: label, "aria-disabled": stuck });
    };
    return (
      this.last > 0 &&
      h(
        "div.pager",
        h(
          "span",
          `${figure(first + 1)}–${figure(Math.min(first + this.size, this.total))} of ${figure(this.total)}`,
        ),
        turn("«", "First page", 0),
        turn("‹", "Previous page", this.number - 1),
        turn("›", "Next page", this.number + 1),
        turn("»", "Last page", this.last),
      )
    );
  }
}

/** A key handler for a group of buttons that is one tab stop: arrows, Home and End move within it. */
export function arrowKeys(event) {
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  const at = buttons.indexOf(event.target);
  const moves = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1 };
  const next = buttons[{ ...moves, Home: 0, End: buttons.length - 1 }[event.key]];
  if (at >= 0 && next && !event.altKey && !event.metaKey) {
    event.preventDefault();
    next.focus();
  }
}

/** Scrolls the graph and the timeline, but not the page, to the selected Step. */
export function revealSelected() {
  for (const frame of document.querySelectorAll(".graph, .timeline")) {
    const inner = frame.querySelector("[aria-pressed=true]")?.getBoundingClientRect();
    const outer = frame.getBoundingClientRect();
    const away = (start, end) =>
      inner[start] < outer[start] || inner[end] > outer[end]
        ? (inner[start] + inner[end] - outer[start] - outer[end]) / 2
        : 0;
    if (inner) frame.scrollBy(away("left", "right"), away("top", "bottom"));
  }
}
