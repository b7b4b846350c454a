// The controls that narrow a list of Flows, and a filter in words.

import { CODES, STATUSES, queryOf } from "../engine/search.js";
import { h } from "./dom.js";
import { button, chip, search, segments, select } from "./parts.js";
import { wordFor } from "./status.js";
import { dated } from "./words.js";

const isInstant = (text) => !Number.isNaN(Date.parse(text));
const when = (text) => (isInstant(text) ? dated(text) : text);
const either = (yes, no) => (flag) => (flag ? yes : no);
const anyOf = (values) => values.join(" or ");

// By the engine's names, so that what is said is what is sent.
const WORDS = {
  search: (text) => `Found by: ${text}`,
  statuses: (statuses) => anyOf(statuses.map(wordFor)),
  failed: either("Failed", "Not failed"),
  id_prefix: (text) => `Id starts with: ${text}`,
  tags: (tags) => tags.map((tag) => `Tag: ${tag}`),
  goals: (ids) => `Goal: ${anyOf(ids)}`,
  failed_step: (id) => `Failed Step: ${id}`,
  codes: (codes) => `Code: ${anyOf(codes)}`,
  http_status: (status) => (status ? `HTTP status: ${status}` : "No HTTP status"),
  since: (text) => `Started from ${when(text)}`,
  until: (text) => `Started before ${when(text)}`,
  failed_since: (text) => `Failed from ${when(text)}`,
  cancelled: either("Cancelled", "Not cancelled"),
  retried: either("Retried", "Not retried"),
  attention: either("Needs attention", "Needs no attention"),
  overdue: either("Overdue", "Not overdue"),
  outdated: either("Outdated", "Not outdated"),
  outdated_step: (id) => `Outdated Step: ${id}`,
  batch: (id) => `In the batch: ${id}`,
};

/** One phrase for each condition of the engine's filter, even one that the console has no control for. */
export const inWords = (query) =>
  Object.entries(query).flatMap(
    ([name, value]) => WORDS[name]?.(value) ?? `${name}: ${JSON.stringify(value)}`,
  );

const IN_SIGHT = ["status", "id", "typed", "tag"];
const EITHER = [
  ["", "Either"],
  ["true", "Yes"],
  ["false", "No"],
];

export const withTag = (filter, tag) => ({ tag: [...new Set([...filter.tag, tag])] });

/** `more.isOpen` says whether the rarer filters are on show. What is typed counts at once. */
export function filterBar(filter, narrow, more, draw) {
  function addTag(event) {
    event.preventDefault();
    if (filter.typed.trim()) narrow({ ...withTag(filter, filter.typed.trim()), typed: "" });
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
        search("Tag", filter.typed, (typed) => narrow({ typed })),
      ),
      button("More filters", toggleMore, { "aria-expanded": more.isOpen }),
      chips(filter, narrow),
    ),
    more.isOpen && moreFilters(filter, narrow),
  );
}

/** The filters that have no control in sight, so that none acts unseen. */
function chips(filter, narrow) {
  const isInSight = (name) => IN_SIGHT.includes(name) || (name === "attention" && filter[name] === "true");
  const removing = (name) => (text) => chip(text, `Remove the filter ${text}`, () => narrow({ [name]: "" }));
  return [
    filter.tag.map((tag) =>
      chip(tag, `Remove the tag ${tag}`, () => narrow({ tag: filter.tag.filter((other) => other !== tag) })),
    ),
    Object.keys(filter)
      .filter((name) => !isInSight(name))
      .map((name) => inWords(queryOf({ [name]: filter[name] })).map(removing(name))),
  ];
}

function moreFilters(filter, narrow) {
  const field = (label, control) => h("label.field", label, control);
  const setting = (name) => (text) => narrow({ [name]: text });
  const text = (label, name, hint) => field(label, search(label, filter[name], setting(name), hint));
  const time = (label, name) => timeField(label, filter[name], setting(name));
  const pick = (label, name, options) => field(label, select(label, options, filter[name], setting(name)));
  const codes = [["", "Any"], ...CODES.map((code) => [code, code])];
  return h(
    "div.card.padded.more-filters",
    text("Goal", "goal", "A Step's id"),
    text("Failed Step", "failed_step", "A Step's id"),
    pick("Code", "code", codes),
    text("Batch", "batch", "A batch's id"),
    time("Started from", "since"),
    time("Started before", "until"),
    time("Failed from", "failed_since"),
    pick("Cancelled", "cancelled", EITHER),
    pick("Retried", "retried", EITHER),
    pick("Overdue", "overdue", EITHER),
    pick("Outdated", "outdated", EITHER),
  );
}

/** It shows local time, and gives an instant. */
export function timeField(label, instant, onChange) {
  const onchange = ({ target }) =>
    onChange(isInstant(target.value) ? new Date(target.value).toISOString() : "");
  return h("label.field", label, h("input", { type: "datetime-local", value: localText(instant), onchange }));
}

/** As a datetime-local field spells it. */
function localText(instant) {
  if (!isInstant(instant)) return "";
  const date = new Date(instant);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
