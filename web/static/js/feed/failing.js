// The warning that a list gives of failed folds.

import { h } from "../ui/dom.js";
import { link } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { clip, fromNow, listed } from "../ui/words.js";

const LATELY = 7 * 86_400_000;

/** Takes a Feed's state, or one of a keyed Feed's values. */
export function failing({ id, failed_at, failed_keys }) {
  if (!failed_at || Date.now() - Date.parse(failed_at) > LATELY) return null;
  return [
    h("div", badge("attention", "A fold failed"), " ", fromNow(failed_at)),
    failed_keys && h("small", "In ", failedKeys(id, failed_keys)),
  ];
}

export const failedKeys = (id, keys) =>
  listed(keys.map((key) => link(`feeds/${id}`, clip(key, 40), { key })));
