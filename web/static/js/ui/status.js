// Every status has a word and a shape as well as a colour.

import { h } from "./dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z";
const SHAPES = {
  tick: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  cross: `${RING}M5.9 5.9l4.2 4.2m0-4.2l-4.2 4.2`,
  play: `${RING}M6.8 5.8v4.4L10.4 8z`,
  clock: `${RING}M8 4.8V8l2.1 1.4`,
  pause: `${RING}M6.6 5.9v4.2m2.8-4.2v4.2`,
  ring: RING,
  dash: `${RING}M5.5 8h5`,
  back: "M5.5 2.5l-3 3 3 3m-3-3h7a4 4 0 0 1 0 8H6",
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3m0 2v.01",
};

const STATUSES = {
  pending: ["Pending", "quiet", "ring"],
  active: ["Active", "busy", "play"],
  working: ["Working", "busy", "play"],
  done: ["Done", "good", "tick"],
  not_run: ["Not run", "quiet", "dash"],
  undoing: ["Undoing", "undo", "play"],
  undone: ["Undone", "undo", "back"],
  completed: ["Completed", "good", "tick"],
  succeeded: ["Succeeded", "good", "tick"],
  failed: ["Failed", "bad", "cross"],
  cancelled: ["Cancelled", "quiet", "cross"],
  rolling_back: ["Rolling back", "undo", "play"],
  in_doubt: ["In doubt", "wary", "alert"],
  not_undone: ["Not undone", "bad", "alert"],
  late_signal: ["Late signal", "wary", "alert"],
  not_folded: ["Not folded", "wary", "alert"],
  kept: ["Kept", "wary", "alert"],
  attention: ["Needs attention", "wary", "alert"],
  overdue: ["Overdue", "wary", "clock"],
  not_called: ["Never called", "quiet", "dash"],
  stopped: ["Stopped", "quiet", "dash"],
  waiting: ["Waiting", "wary", "clock"],
  following: ["Following", "busy", "clock"],
  queued: ["Queued", "wary", "clock"],
  deleted: ["Deleted", "quiet", "dash"],
  skipped: ["Skipped", "quiet", "dash"],
  not_completed: ["Awaits retry", "wary", "clock"],
  compensate_pending: ["Awaits undo", "undo", "clock"],
  compensating: ["Undoing", "undo", "play"],
  compensated: ["Undone", "undo", "back"],
  compensate_failed: ["Undo failed", "bad", "alert"],
  healthy: ["Healthy", "good", "tick"],
  unhealthy: ["Unhealthy", "bad", "alert"],
  unknown: ["Unknown", "quiet", "ring"],
  paused: ["Paused", "wary", "pause"],
  connecting: ["Connecting", "quiet", "ring"],
  open: ["Live", "good", "play"],
  behind: ["Behind", "wary", "clock"],
  lost: ["Reconnecting", "wary", "alert"],
};

export const wordFor = (status) => STATUSES[status][0];
export const toneOf = (status) => STATUSES[status][1];

export function icon(status) {
  const [, tone, shape] = STATUSES[status];
  return h(
    "svg.icon",
    { class: tone, viewBox: "0 0 16 16", "aria-hidden": true },
    h("path", { d: SHAPES[shape] }),
  );
}

export const badge = (status, text = wordFor(status)) =>
  h("span.status", { class: toneOf(status) }, icon(status), text);
