// The first thing to know about a Flow: its result, its root cause, or what it waits for.

import { h } from "../ui/dom.js";
import { button, flowLink } from "../ui/parts.js";
import { icon, toneOf } from "../ui/status.js";
import { named } from "../ui/values.js";
import { clip, count, duration, fromNow, listed } from "../ui/words.js";
import { blamedStep } from "./summary.js";

const MOST_NAMED = 5;
// These only follow from another wait, which is the one to tell first.
const KNOCK_ON = ["input", "goal_set", "turn", "compensation"];

export function verdict(flow, steps, onSelect) {
  const mention = (id) => button(id, () => onSelect(id), { class: "mention" });
  const [title, ...body] = { active, completed, failed }[flow.status](flow, steps, mention);
  return h(
    "section.verdict",
    { class: toneOf(flow.status), "aria-label": "Summary" },
    icon(flow.status),
    h(
      "div.stack",
      h("h2", { "aria-live": "polite" }, title),
      body,
      undoing(flow, steps, mention),
      waits(steps, mention),
    ),
  );
}

const took = (flow) => duration(Date.parse(flow.completed_at) - Date.parse(flow.created_at));

function active(_, steps) {
  const ended = steps.filter(({ execution }) => !["pending", "active"].includes(execution.status));
  return [`Active: ${ended.length} of ${count(steps.length, "Step")} ended`];
}

function completed(flow) {
  return [`Completed in ${took(flow)}`, named(flow.result, "Its goals give no outputs.")];
}

function failed(flow, steps, mention) {
  const step = steps.find(({ id }) => id === blamedStep(flow));
  const child = step?.byStatus.get("failed")?.find((item) => item.child_flow_id)?.child_flow_id;
  const cause = step ? [mention(step.id), flow.error.slice(`step ${step.id}`.length)] : flow.error;
  return [
    `Failed after ${took(flow)}${flow.deactivated_at ? "" : ", and rolling back"}`,
    h("p.cause", cause),
    child && h("p", flowLink(child, "Open the child Flow that failed")),
  ];
}

function undoing(flow, steps, mention) {
  const having = (status) => steps.filter((step) => step.byStatus.has(status));
  const names = (some) => [
    listed(some.slice(0, MOST_NAMED).map(({ id }) => mention(id))),
    some.length > MOST_NAMED && ` and ${some.length - MOST_NAMED} more`,
  ];
  const [undone, stuck] = [having("compensated"), having("compensate_failed")];
  return [
    stuck.length > 0 &&
      h("p.cause", h("strong", "Could not be undone, and needs a person: "), names(stuck), "."),
    undone.length > 0 && h("p", flow.deactivated_at ? "Undone: " : "Undone so far: ", names(undone), "."),
  ];
}

function waits(steps, mention) {
  const all = steps.flatMap((step) => step.waits.map((wait) => ({ id: step.id, wait })));
  const ranked = all.toSorted((a, b) => KNOCK_ON.includes(a.wait.kind) - KNOCK_ON.includes(b.wait.kind));
  const rest = ranked.length - MOST_NAMED;
  return (
    all.length > 0 &&
    h(
      "ul.waits",
      ranked.slice(0, MOST_NAMED).map(({ id, wait }) => h("li", mention(id), " waits for ", waitText(wait))),
      rest > 0 && h("li.muted", `and ${count(rest, "more wait")}`),
    )
  );
}

export function waitText({ kind, text, until, flow_id, items, error }) {
  const notes = [
    items > 0 && count(items, "item"),
    until && [kind === "retry" ? "due " : "gives up ", fromNow(until)],
    kind === "retry" && error && `last error: ${clip(error, 200)}`,
  ].filter(Boolean);
  return [
    flow_id ? flowLink(flow_id, "its child Flow") : clip(text, 200),
    notes.length > 0 && h("span.muted", " · ", listed(notes, " · ")),
  ];
}
