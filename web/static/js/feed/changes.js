// What one fold did to a Feed's value, and where to hear of the next.

import { typeOf } from "../json.js";
import { h } from "../ui/dom.js";
import { value } from "../ui/values.js";
import { figure } from "../ui/words.js";

const FIRST_SHOWN = 4;
const MOST_SHOWN = 200;

const aggregateOf = ({ id, version, key }) => ["feed", [id, version, key].filter(Boolean).join(":")];

/** Hears of changes to these states' values, and to any definition. */
export const topicOf = (states) => ({ aggregate_ids: [["catalog"], ...states.map(aggregateOf)] });

/** `before` is undefined if the earlier value is not known. `props` are those of the "and 3 more". */
export function difference(before, after, props) {
  if (before === undefined) return value(after);
  const found = [...differences(before, after, "")];
  const rest = found.slice(FIRST_SHOWN);
  return [
    found.slice(0, FIRST_SHOWN).map(line),
    rest.length > 0 &&
      h(
        "details",
        props,
        h("summary", `and ${figure(rest.length)} more`),
        rest.length > MOST_SHOWN ? ["It is now ", value(after)] : rest.map(line),
      ),
  ];
}

function* differences(before, after, path) {
  const type = typeOf(before);
  if (type === typeOf(after) && (type === "object" || type === "array")) {
    for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
      const below = type === "array" ? `${path}[${name}]` : `${path}${path && "."}${name}`;
      yield* differences(before[name], after[name], below);
    }
  } else if (JSON.stringify(before) !== JSON.stringify(after)) {
    yield { path, before, after };
  }
}

function line({ path, before, after }) {
  const place = path && h("code.muted", `${path}: `);
  if (before === undefined) return h("div", place, "added ", value(after));
  if (after === undefined) return h("div", place, "removed ", value(before));
  return h("div", place, h("span.muted", value(before), " → "), value(after));
}
