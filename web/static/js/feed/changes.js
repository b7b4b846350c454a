// What one fold did to a Feed's value.

import { typeOf } from "../json.js";
import { h } from "../ui/dom.js";
import { inline } from "../ui/values.js";
import { clip, figure } from "../ui/words.js";

const MOST_SHOWN = 4;

/** `before` is undefined if the earlier value is not known. */
export function difference(before, after) {
  if (before === undefined) return inline(after, 120);
  const found = [...differences(before, after, "")];
  const rest = found.length - MOST_SHOWN;
  return [found.slice(0, MOST_SHOWN).map(line), rest > 0 && h("small.muted", `and ${figure(rest)} more`)];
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
  const place = path && h("code.muted", `${clip(path, 80)}: `);
  if (before === undefined) return h("div", place, "added ", inline(after));
  if (after === undefined) return h("div", place, "removed ", inline(before));
  return h("div", place, h("span.muted", inline(before), " → "), inline(after));
}
