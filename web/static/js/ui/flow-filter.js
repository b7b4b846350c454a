// The controls that narrow a list of Flows.

import { CODES, STATUSES } from "../engine/search.js";
import { h } from "./dom.js";
import { button, chip, search, segments, select } from "./parts.js";
import { wordFor } from "./status.js";
import { dated } from "./words.js";

const isInstant = (text) => !Number.isNaN(Date.parse(text));
const when = (text) => (isInstant(text) ? dated(text) : text);

// The filters that have no control in sight are shown as chips, so that none acts unseen.
const CHIPS = {
  goal: (id) => `Goal: ${id}`,
  failed_step: (id) => `Failed Step: ${id}`,
  code: (code) => `Code: ${code}`,
  cancelled: (flag) => (flag === "true" ? "Cancelled" : "Not cancelled"),
  since: (text) => `From ${when(text)}`,
  until: (text) => `Before ${when(text)}`,
  retried: (flag) => (flag === "true" ? "Retried" : "Not retried"),
  attention: (flag) => flag !== "true" && "Needs no attention",
};

const EITHER = [
  ["", "Either"],
  ["true", "Yes"],
  ["false", "No"],
];

export const withTag = (filter, tag) => ({ tag: [...new Set([...filter.tag, tag])] });

/** `more.isOpen` says whether the rarer filters are on show. */
export function filterBar(filter, narrow, more, draw) {
  function addTag(event) {
    event.preventDefault();
    const tag = event.target.elements.tag.value.trim();
    event.target.reset();
    if (tag) narrow(withTag(filter, tag));
  }
  function toggleMore() {
    more.isOpen = !more.isOpen;
    draw();
  }
  const statuses = [["", "All"], ...STATUSES.map((status) => [status, wordFor(status)])];
  const needs = filter.attention === "true";
  return h(
    "div.stack",
    { role: "search" },
    h(
      "div.filters",
      segments("Status", statuses, filter.status, (status) => narrow({ status })),
      button("Needs attention", () => narrow({ attention: needs ? "" : "true" }), { "aria-pressed": needs }),
      search("Id starts with", filter.id, (id) => narrow({ id })),
      h(
        "form",
        { onsubmit: addTag },
        h("input", { name: "tag", "aria-label": "Tag", placeholder: "Tag, then Enter", autocomplete: "off" }),
      ),
      button("More filters", toggleMore, { "aria-expanded": more.isOpen }),
      chips(filter, narrow),
    ),
    more.isOpen && moreFilters(filter, narrow),
  );
}

function chips(filter, narrow) {
  const others = Object.entries(CHIPS).map(([name, say]) => [name, filter[name] && say(filter[name])]);
  return [
    filter.tag.map((tag) =>
      chip(tag, `Remove the tag ${tag}`, () => narrow({ tag: filter.tag.filter((other) => other !== tag) })),
    ),
    others.map(
      ([name, text]) => text && chip(text, `Remove the filter ${text}`, () => narrow({ [name]: "" })),
    ),
  ];
}

function moreFilters(filter, narrow) {
  const field = (label, control) => h("label.field", label, control);
  const step = (label, name) =>
    field(
      label,
      search(label, filter[name], (text) => narrow({ [name]: text }), "A Step's id"),
    );
  const time = (label, name) => {
    const onchange = ({ target }) =>
      narrow({ [name]: isInstant(target.value) ? new Date(target.value).toISOString() : "" });
    return field(label, h("input", { type: "datetime-local", value: localText(filter[name]), onchange }));
  };
  const pick = (label, name, options) =>
    field(
      label,
      select(label, options, filter[name], (value) => narrow({ [name]: value })),
    );
  const codes = [["", "Any"], ...CODES.map((code) => [code, code])];
  return h(
    "div.card.padded.more-filters",
    step("Goal", "goal"),
    step("Failed Step", "failed_step"),
    pick("Code", "code", codes),
    time("Started from", "since"),
    time("Started before", "until"),
    pick("Cancelled", "cancelled", EITHER),
    pick("Retried", "retried", EITHER),
  );
}

/** As a datetime-local field spells it. */
function localText(instant) {
  if (!isInstant(instant)) return "";
  const date = new Date(instant);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
