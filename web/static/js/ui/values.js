// Users' values, written as JSON so that "1" and 1 differ.

import { typeOf } from "../json.js";
import { h } from "./dom.js";
import { clip, figure, listed } from "./words.js";

const ONE_LINE = 60;
const MOST_INDENTED = 4000;
const MOST_SHOWN = 20_000;

/** What the engine sends in place of a sensitive value. */
export const CONCEALED = "[sensitive]";

export const brief = (json, most = ONE_LINE) => clip(JSON.stringify(json), most);

/** On one line if there is room. Otherwise it breaks between members, and never within a number. */
export function inline(json, most = ONE_LINE) {
  if (json === CONCEALED) return h("span.tag", { title: "The engine conceals this value" }, CONCEALED);
  if (typeOf(json) === "number") return h("code.value.number", brief(json, MOST_SHOWN));
  const pieces = brief(json, most).split(/(?<=[,:])/);
  return h("code.value", listed(pieces, h("wbr")));
}

export function value(json) {
  const line = JSON.stringify(json);
  if (line.length <= ONE_LINE || (typeOf(json) === "number" && line.length <= MOST_SHOWN))
    return inline(json);
  const text = line.length <= MOST_INDENTED ? JSON.stringify(json, null, 2) : line;
  return [
    h("pre.value", clip(text, MOST_SHOWN)),
    text.length > MOST_SHOWN &&
      h(
        "button",
        { type: "button", onclick: () => download(text) },
        `Download all ${figure(text.length)} characters`,
      ),
  ];
}

/** Rows of [term, description]. A row with no description is left out. */
export function facts(rows, kind) {
  const given = rows.filter(([, description]) => description);
  return h(
    "dl.facts",
    { class: kind },
    given.map(([term, description]) => [h("dt", term), h("dd", description)]),
  );
}

export function named(values, none = "None") {
  const rows = Object.entries(values ?? {}).map(([name, json]) => [name, value(json)]);
  return rows.length ? facts(rows, "named") : h("p.muted", none);
}

export const script = ({ language, script }) => [h("pre.value", script), h("small.muted", language)];

function download(text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = "value.json";
  link.click();
  URL.revokeObjectURL(link.href);
}
