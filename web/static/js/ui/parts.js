// The pieces that pages are made of.

import { address } from "../address.js";
import { h } from "./dom.js";
import { figure, listed } from "./words.js";

const LEAST_IN_VIEW = 120;
const ONE_COLUMN = matchMedia("(width < 960px)");

export const link = (path, text, params) => h("a", { href: address(path, params) }, text);
export const flowLink = (id, text = id) => link(`flows/${id}`, text);
export const stepLinks = (ids) => listed(ids.map((id) => link(`steps/${id}`, id)));
export const tags = (names) =>
  names.length > 0 &&
  h(
    "span.tags",
    names.map((name) => h("span.tag", name)),
  );
export const flowTags = (names) =>
  h(
    "span.tags",
    names.map((tag) => h("a.tag", { href: address("flows", { tag }) }, tag)),
  );
export const complaint = (text) => h("p.complaint", { role: "alert" }, text);
export const warning = (...text) => h("p.complaint.wary", { role: "status" }, text);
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

export const remark = (...text) => h("p.padded.muted", text);
export const empty = (title, ...advice) => h("div.empty", h("h2", title), h("p", advice));

/**
 * `columns` maps each title to a function from a row to its cell, or to false to be left out.
 * On a narrow screen each row becomes a block, in which the cells carry their titles.
 */
export function table(rows, allColumns, kind) {
  const columns = Object.entries(allColumns).filter(([, cell]) => cell);
  return h(
    "div.scrolls",
    h(
      "table",
      { class: kind },
      h(
        "thead",
        h(
          "tr",
          columns.map(([title]) => h("th", { scope: "col" }, title)),
        ),
      ),
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            columns.map(([title, cell]) => tableCell(title, cell(row))),
          ),
        ),
      ),
    ),
  );
}

function tableCell(title, content) {
  const isBlank = !content && content !== 0;
  return h("td", { "data-title": title, class: isBlank && "blank" }, !isBlank && h("div", content));
}

/** One of a few choices, as buttons side by side. `options` are [value, text]. */
export function segments(label, options, chosen, onChoice) {
  return h(
    "div.segments",
    { role: "group", "aria-label": label },
    options.map(([value, text]) => button(text, () => onChoice(value), { "aria-pressed": value === chosen })),
  );
}

export const chip = (text, label, onRemove) =>
  button(`${text} ×`, onRemove, { class: "tag", "aria-label": label, title: text });

/** The ends of a list that the engine gives a page at a time. `to(cursor)` makes an address. */
export function cursorLinks(page, cursor, to, [first, next], summary) {
  return (
    (cursor || page.has_more) &&
    h(
      "nav.pager",
      { "aria-label": "Pages" },
      h("span", summary, " on this page"),
      cursor && h("a.button", { href: to(null) }, first),
      page.has_more && h("a.button", { href: to(page.next_cursor) }, next),
    )
  );
}

export function search(label, value, onInput, placeholder = label) {
  const oninput = (event) => onInput(event.target.value);
  return h("input", {
    type: "search",
    "aria-label": label,
    placeholder,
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
  #place;

  /** The page's number is kept in `place`, which may outlive the Pager. */
  constructor(size, onTurn, place = {}) {
    this.size = size;
    this.onTurn = onTurn;
    this.#place = place;
  }

  /** A list that is still loading may be too short for the page that was kept. */
  get number() {
    return Math.min(this.#place.number ?? 0, this.last ?? Infinity);
  }

  set number(number) {
    this.#place.number = number;
  }

  slice(rows) {
    this.total = rows.length;
    this.last = Math.max(0, Math.ceil(rows.length / this.size) - 1);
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

/** A key handler for a group of buttons or links that is one tab stop: arrows, Home and End move within it. */
export function arrowKeys(event) {
  const buttons = [...event.currentTarget.querySelectorAll("button, a")];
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

/** Scrolls the page to an element. On a wide screen it is enough that its beginning is in view. */
export function bringIntoView(selector) {
  const element = document.querySelector(selector);
  const { top } = element.getBoundingClientRect();
  const hasBegun = top >= 0 && top < innerHeight - LEAST_IN_VIEW;
  if (!hasBegun || ONE_COLUMN.matches) element.scrollIntoView({ block: "nearest" });
}
