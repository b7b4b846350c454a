// What a Step or a Work Item waits for, in words, and the way to whatever would end the wait.

import { answerButton } from "../acts/answer.js";
import { h } from "../ui/dom.js";
import { flowLink, link } from "../ui/parts.js";
import { clip, count, fromNow, listed } from "../ui/words.js";

const DUE = ["retry", "timer", "follow"]; // for other kinds, `until` is when the wait is given up
const HOLDS = ["paused", "health", "slot"];

/** Completes "It waits for …". */
export function tellWait(visit, stepId, wait) {
  const { kind, until, items, error } = wait;
  const notes = [
    items > 0 && count(items, "item"),
    until && [DUE.includes(kind) ? "due " : "gives up ", fromNow(until)],
    kind === "retry" && error && `last error: ${clip(error, 200)}`,
  ].filter(Boolean);
  return [
    awaited(stepId, wait),
    notes.length > 0 && h("span.muted", " · ", listed(notes, " · ")),
    " ",
    kind === "signal" && answerButton(visit, { ...wait, flow_id: visit.id, step_id: stepId }),
  ];
}

function awaited(stepId, { kind, text, flow_id, key, connection }) {
  if (kind === "child") return flowLink(flow_id, "its child Flow");
  if (kind === "exclusive") return [`the exclusive key ${clip(key, 100)}, behind `, flowLink(flow_id)];
  if (connection) return link("connections", text, { find: connection });
  return HOLDS.includes(kind) ? link(`steps/${stepId}`, text) : clip(text, 200);
}
