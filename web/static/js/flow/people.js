// Who did what to a Flow, from its events.

import { replanFacts } from "../acts/replan-one.js";
import { h } from "../ui/dom.js";
import { card, flowLink } from "../ui/parts.js";
import { moment } from "../ui/words.js";

const SETTLED = { complete: "completed", fail: "failed", now: "hastened" };
const RESOLVED = {
  undo: "asked for the undo of",
  undone: "recorded as undone the work of",
  stands: "let stand the work of",
  fold: "folded again the work of",
};

// Every event that a request causes names its actor. These are the ones that tell of the request itself.
const DEEDS = {
  flow_started: ({ actor, on_behalf_of }) => (actor || on_behalf_of) && "started it",
  flow_failed: ({ code, error }) => code === "cancelled" && error.replace("cancelled", "cancelled it"),
  flow_abandoned: () => "stopped waiting for callbacks",
  undo_waived: () => "had nothing undone",
  flow_retried: ({ retried_by }) => ["retried it as ", flowLink(retried_by)],
  flow_replanned: (answer) => ["replanned it", replanFacts(answer)],
  revealed: () => "revealed its sensitive values",
  attention_resolved: ({ action, step_id }) => RESOLVED[action] && `${RESOLVED[action]} ${step_id}`,
  work_settled: ({ action, step_id, compensation }) =>
    `${SETTLED[action]} ${compensation ? "the undo of " : ""}${step_id} by hand`,
};

export function peopleCard(flow, events, pager) {
  const byHand = new Set(events.filter(({ type }) => type === "work_settled").map(({ data }) => data.token));
  const answered = ({ type, data: { actor, step_id, token, code } }) =>
    actor &&
    flow.plan.steps[step_id]?.wait?.signal &&
    !byHand.has(token) &&
    (type === "work_succeeded" || (type === "work_failed" && code === "refused")) &&
    `answered ${step_id}`;
  const deeds = events.map((event) => [event, DEEDS[event.type]?.(event.data) ?? answered(event)]);
  const told = deeds.filter(([, what]) => what);
  const line = ([{ timestamp, data }, what]) =>
    h(
      "li",
      h("strong", data.actor ?? "Someone"),
      data.on_behalf_of && `, for ${data.on_behalf_of},`,
      " ",
      what,
      data.note && `: ${data.note}`,
      h("small.muted", moment(timestamp)),
    );
  return (
    told.length > 0 &&
    card("Who did what", null, h("ul.padded.waits", pager.slice(told).map(line)), pager.controls())
  );
}
