// The first thing to know about a Flow: its result, its root cause, or what it waits for.

import { h } from "../ui/dom.js";
import { retriedAs } from "../ui/flow-table.js";
import { button, flowLink } from "../ui/parts.js";
import { badge, icon, toneOf, wordFor } from "../ui/status.js";
import { inline, named } from "../ui/values.js";
import { clip, count, duration, figure, fromNow, listed } from "../ui/words.js";
import { tellApart } from "./summary.js";

const MOST_NAMED = 5;
// These only follow from another wait, which is the one to tell first.
const KNOCK_ON = ["input", "goal_set", "after", "turn", "compensation"];

/** `isTakenBack` says that the parent of this completed Flow has had it undone. */
export function verdict({ flow, steps, history, statuses, isTakenBack, onSelect, tellWait }) {
  const mention = (id) => button(id, () => onSelect(id), { class: "mention" });
  const tell = isTakenBack ? takenBack : { active, completed, failed }[flow.status];
  const [status, title, ...body] = tell(flow, steps, mention);
  return h(
    "section.verdict",
    { class: toneOf(status), "aria-label": "Summary" },
    icon(status),
    h(
      "div.stack",
      h("h2", { "aria-live": "polite" }, title),
      body,
      deadlines(flow),
      steps.map((step) => failedItems(step, mention)),
      undoing(flow, steps, history, mention),
      waits(steps, mention, tellWait),
      flow.retried_by && h("p", retriedAs(flow, statuses)),
    ),
  );
}

const took = (flow) => duration(Date.parse(flow.completed_at) - Date.parse(flow.created_at));
const keptIn = (flow, steps) =>
  steps.filter(({ id }) =>
    flow.attention?.some((each) => each.kind === "kept" && each.flow_id === flow.id && each.step_id === id),
  );
const inPhase = (steps, phase) => steps.filter((step) => step.status === phase);

function active(_, steps) {
  const ended = steps.filter(({ execution }) => !["pending", "active"].includes(execution.status));
  return ["active", `Active: ${ended.length} of ${count(steps.length, "Step")} ended`];
}

function completed(flow) {
  return ["completed", `Completed in ${took(flow)}`, named(flow.result, "Its goals give no outputs.")];
}

function takenBack(flow, steps) {
  const ending = inPhase(steps, "not_undone").length ? "compensate_failed" : "compensated";
  if (flow.deactivated_at && keptIn(flow, steps).length)
    return ["kept", "Kept in part", h("p", `It completed in ${took(flow)}. Its parent undid the rest.`)];
  const status = flow.deactivated_at ? ending : "compensating";
  return [
    status,
    wordFor(status),
    h("p", `It completed in ${took(flow)}, and then its parent rolled it back.`),
  ];
}

function failed(flow, steps, mention) {
  const step = steps.find(({ id }) => id === flow.failed_step);
  const cause = step ? [mention(step.id), flow.error.slice(`step ${step.id}`.length)] : flow.error;
  const awaitsCallback = steps.some((each) => each.waits.some(({ kind }) => kind === "callback"));
  const status = flow.code === "cancelled" ? "cancelled" : "failed";
  return [
    status,
    `${wordFor(status)} after ${took(flow)}${flow.deactivated_at ? "" : ", and rolling back"}`,
    h("p.cause", cause),
    h("p.muted", "Code: ", h("code", flow.code)),
    flow.failed_child && h("p", flowLink(flow.failed_child, "Open the child Flow that failed")),
    awaitsCallback && h("p", "The rollback can't end until it knows what became of work that is under way:"),
  ];
}

function deadlines({ created_at, completed_at, deactivated_at, overdue, warn_after, timeout }) {
  const after = (ms) => fromNow(new Date(Date.parse(created_at) + ms).toISOString());
  const parts = [
    overdue && [badge("overdue"), " It should have ended ", after(warn_after), "."],
    warn_after && !overdue && !deactivated_at && ["It is overdue ", after(warn_after), "."],
    timeout && !completed_at && ["It times out ", after(timeout), ", and is then cancelled."],
  ].filter(Boolean);
  return parts.length > 0 && h("p", listed(parts, " "));
}

/** Of a Step with many items, the few that failed, apart from those that were never called. */
function failedItems({ id, items, itemWord, byStatus }, mention) {
  const culprits = [
    ...["failed", "in_doubt"].flatMap((status) => byStatus.get(status) ?? []),
    ...(byStatus.get("compensated") ?? []).filter(({ code }) => code),
  ];
  if (items.length < 2 || itemWord === "Pass" || !culprits.length) return null;
  const spared = byStatus.get("not_called")?.length;
  const line = (item) =>
    h(
      "li",
      inline(tellApart(item, [...culprits.slice(0, MOST_NAMED), ...items.slice(0, 2)]), 200),
      " ",
      clip(item.error ?? "", 200),
    );
  return h(
    "div",
    mention(id),
    `: ${figure(culprits.length)} of ${count(items.length, "item")} failed`,
    spared && `, and ${count(spared, "was", "were")} never called`,
    ".",
    h("ul.indented", some(culprits, line)),
  );
}

function undoing(flow, steps, history, mention) {
  const names = (found) => [
    listed(found.slice(0, MOST_NAMED).map(({ id }) => mention(id))),
    found.length > MOST_NAMED && ` and ${found.length - MOST_NAMED} more`,
  ];
  const undone = inPhase(steps, "undone").reverse();
  undone.sort((a, b) => history.undoneAt(a.id) - history.undoneAt(b.id));
  const stuck = inPhase(steps, "not_undone");
  const kept = keptIn(flow, steps);
  return [
    history.events.some(({ type }) => type === "undo_waived") &&
      h("p", "It was cancelled without undoing, so what it had done stands."),
    kept.length > 0 && h("p.cause", h("strong", "Kept, and needs a person: "), names(kept), "."),
    stuck.length > 0 &&
      h(
        "p.cause",
        h("strong", flow.attention ? "Could not be undone, and needs a person: " : "Not undone: "),
        names(stuck),
        ".",
      ),
    undone.length > 0 && h("p", flow.deactivated_at ? "Undone: " : "Undone so far: ", names(undone), "."),
  ];
}

function waits(steps, mention, tellWait) {
  const all = steps.flatMap((step) => step.waits.map((wait) => ({ step, wait })));
  const queued = all.find(({ wait }) => wait.kind === "exclusive");
  if (queued) return h("p", "It waits for ", tellWait(queued.step.definition, queued.wait));
  const ranked = all.toSorted((a, b) => KNOCK_ON.includes(a.wait.kind) - KNOCK_ON.includes(b.wait.kind));
  const line = ({ step, wait }) => h("li", mention(step.id), " waits for ", tellWait(step.definition, wait));
  return all.length > 0 && h("ul.waits", some(ranked, line));
}

function some(all, line) {
  const rest = all.length - MOST_NAMED;
  return [all.slice(0, MOST_NAMED).map(line), rest > 0 && h("li.muted", `and ${figure(rest)} more`)];
}
