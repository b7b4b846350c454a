// What a Step or a Work Item waits for, in words, and the way to whatever would end the wait.

import { answerButton } from "../acts/answer.js";
import { settleButton } from "../acts/settle.js";
import { h } from "../ui/dom.js";
import { flowLink, link } from "../ui/parts.js";
import { brief } from "../ui/values.js";
import { clip, count, figure, fromNow, listed } from "../ui/words.js";

const HOLDS = ["paused", "health", "slot"];
// What `until` is the time of. Only an item's `gives_up_at` says when its retries end.
const UNTIL = {
  retry: "due",
  timer: "due",
  follow: "due",
  response: "this attempt times out",
  callback: "this attempt times out",
};

/** Completes "It waits for …". A wait of Work Items has the first as `item`, and their number as `items`. */
export function tellWait(visit, step, wait) {
  const { kind, until, items, item = {} } = wait;
  const notes = [
    item.assignee && `assigned to ${item.assignee}`,
    items > 1 && count(items, "item"),
    until && [`${UNTIL[kind] ?? "stops waiting"} `, fromNow(until)],
    item.max_retries &&
      kind !== "retry" &&
      `retry ${figure(item.retry_count)} of ${figure(item.max_retries)}`,
    item.gives_up_at && ["gives up ", fromNow(item.gives_up_at)],
    item.next_reminder_at && ["next reminder ", fromNow(item.next_reminder_at)],
    item.progress !== undefined && `progress: ${brief(item.progress)}`,
    item.retry_count > 0 && item.error && `last error: ${clip(item.error, 200)}`,
  ].filter(Boolean);
  const address = {
    ...wait,
    token: item.token,
    assignee: item.assignee,
    flow_id: visit.id,
    step_id: step.id,
  };
  return [
    awaited(step.id, wait),
    notes.length > 0 && h("span.muted", " · ", listed(notes, " · ")),
    " ",
    kind === "signal" && answerButton(visit, address),
    " ",
    !(items > 1) && settleButton(visit, step, wait),
  ];
}

function awaited(stepId, { kind, text, flow_id, key, connection, item }) {
  if (kind === "child") return flowLink(flow_id, "its child Flow");
  if (kind === "exclusive") return [`the exclusive key ${clip(key, 100)}, behind `, flowLink(flow_id)];
  if (kind === "retry" && item.max_retries) return `${text} of ${figure(item.max_retries)}`;
  if (connection) return link("connections", text, { find: connection });
  return HOLDS.includes(kind) ? link(`steps/${stepId}`, text) : clip(text, 200);
}
