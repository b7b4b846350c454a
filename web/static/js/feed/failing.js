// The warning that a list gives of failed folds.

import { h } from "../ui/dom.js";
import { badge } from "../ui/status.js";
import { clip, count, fromNow } from "../ui/words.js";

/** How many events of each log a list reads. */
export const LIST_REACH = 20;

export function failing(log) {
  const failures = log.ofType("feed_fold_failed") ?? [];
  if (!failures.length) return null;
  const { timestamp, data } = failures.at(-1);
  // A keyed Feed's own log has nothing but the folds that had no valid key.
  const text =
    "value" in log.state
      ? `${failures.length} of the latest ${count(log.events.length, "fold")} failed`
      : `${count(log.first + failures.length, "fold")} had no valid key`;
  return [
    h("div", badge("attention", text)),
    h("small.muted", fromNow(timestamp), data.error && `: ${clip(data.error, 200)}`),
  ];
}
