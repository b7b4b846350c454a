// Attempts, waits and compensations against time, a row for each Step.

import { h } from "../ui/dom.js";
import { arrowKeys, button, card } from "../ui/parts.js";
import { icon, wordFor } from "../ui/status.js";
import { clip, count, duration, figure } from "../ui/words.js";

const MOST_BARS = 40;
const GRAIN = 300;
const KINDS = {
  running: "Under way",
  succeeded: "Succeeded",
  failed: "Failed",
  waiting: "Waiting",
  waited: "Waited",
  undoing: "Undoing",
  undone: "Undone",
  "undo-failed": "Undo failed",
};
const ATTEMPTS = ["running", "succeeded", "failed"];
// A wait Step makes no call, so its time is not drawn as work.
const OF_A_WAIT = { running: "waiting", succeeded: "waited" };

/** `items` are those of the selected Step that get a row of their own. */
export function timeline({ flow, steps, history, selected, items, onSelect }) {
  const scale = scaleOf(flow, history);
  const spansOf = (id) =>
    flow.plan.steps[id].type === "wait"
      ? history
          .spansOf(id)
          .map((span) => ({ ...span, kind: OF_A_WAIT[span.kind] ?? span.kind, isWait: true }))
      : history.spansOf(id);
  const rows = steps.map(({ id, status, execution, itemWord }) => {
    const spans = spansOf(id);
    const props = {
      "aria-pressed": id === selected,
      tabindex: id === selected ? 0 : -1,
      title: `${id}: ${wordFor(status)}`,
    };
    const label = button([icon(status), h("span.one-line", id)], () => onSelect(id), props);
    const note = execution.carried_over
      ? "carried over"
      : tally(spans, itemWord) || wordFor(status).toLowerCase();
    return h(
      "div",
      row(label, spans, note, scale),
      id === selected && itemRows(items, itemWord, spans, scale),
    );
  });
  const kinds = new Set(steps.flatMap(({ id }) => spansOf(id).map((span) => span.kind)));
  const legend = Object.keys(KINDS).filter((kind) => kinds.has(kind));
  return card(
    "Timeline",
    h(
      "ul.legend",
      legend.map((kind) => h("li", h("span.span", { class: kind }), KINDS[kind])),
    ),
    h("div.timeline", { onkeydown: arrowKeys }, axis(scale), rows),
  );
}

function scaleOf(flow, history) {
  const start = Date.parse(flow.created_at);
  const latest = Date.parse(history.events.at(-1)?.timestamp ?? flow.last_updated);
  const end = flow.deactivated_at ? latest : Math.max(latest, Date.now());
  const length = Math.max(end - start, 4);
  return { start, end, length, share: (ms) => `${(100 * ms) / length}%` };
}

function axis({ length, share }) {
  const unit = [86_400_000, 3_600_000, 60_000, 1].find((size) => length >= 3 * size);
  const magnitude = unit * 10 ** Math.max(0, Math.floor(Math.log10(length / unit / 5)));
  const stride = magnitude * [1, 2, 5, 10].find((times) => times * magnitude >= length / 5);
  const ticks = Array.from({ length: Math.floor(length / stride) + 1 }, (_, index) => index * stride);
  const marks = ticks.map((ms) => h("span", { style: { left: share(ms) } }, ms ? duration(ms) : "0"));
  return h("div.lane.axis", { "aria-hidden": true }, h("span"), h("div.track", marks), h("span"));
}

function itemRows(items, itemWord, spans, scale) {
  const byToken = new Map(items.map((item) => [item.token, []]));
  for (const span of spans) byToken.get(span.token)?.push(span);
  return items.map(({ token, number, status }) => {
    const own = byToken.get(token);
    return row(
      h("span.item", icon(status), `${itemWord} ${figure(number)}`),
      own,
      tally(own) || wordFor(status).toLowerCase(),
      scale,
    );
  });
}

function row(label, spans, note, scale) {
  const ended = spans.map((span) => ({ ...span, end: span.end ?? scale.end }));
  const bars = (ended.length > MOST_BARS ? merged(ended, scale.length / GRAIN) : ended).map((span) =>
    bar(span, scale),
  );
  return h("div.lane", label, h("div.track", bars), h("span.muted.one-line", { title: note }, note));
}

/** Joins spans of one kind that are too close to tell apart. */
function merged(spans, grain) {
  const [runs, latest] = [[], new Map()];
  for (const { kind, start, end } of spans) {
    const run = latest.get(kind);
    if (run && start - run.end <= grain) run.end = Math.max(run.end, end);
    else runs.push(latest.set(kind, { kind, start, end }).get(kind));
  }
  return runs;
}

function bar({ kind, start, end, error, isFollow }, scale) {
  const what = isFollow && ATTEMPTS.includes(kind) ? `Follow: ${KINDS[kind]}` : KINDS[kind];
  const title = `${what}, ${duration(end - start)}${error ? `: ${clip(error, 300)}` : ""}`;
  const style = { left: scale.share(start - scale.start), width: scale.share(end - start) };
  return h("span.span", { class: kind, style, title, role: "img", "aria-label": title });
}

function tally(spans, itemWord) {
  const calls = spans.filter((span) => ATTEMPTS.includes(span.kind) && !span.isWait);
  const follows = calls.filter((span) => span.isFollow).length;
  const undos = spans.filter((span) => span.kind.startsWith("undo")).length;
  const waits = spans.filter((span) => span.kind === "waited");
  const parts = [
    calls.length > follows &&
      count(calls.length - follows, ...(itemWord === "Pass" ? ["pass", "passes"] : ["attempt"])),
    follows && count(follows, "follow"),
    undos && count(undos, "undo"),
    waits.length === 1 && `waited ${duration(waits[0].end - waits[0].start)}`,
    waits.length > 1 && count(waits.length, "wait"),
  ];
  return parts.filter(Boolean).join(", ");
}
