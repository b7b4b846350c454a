// A Flow's events, each read once, and the spans of time that they mark out.

import { get } from "../engine/api.js";

const AT_A_TIME = 5000;

// For each event of a Work Item: what the open span turns out to be, and the span that begins.
const MEANINGS = {
  work_started: { opens: "running" },
  work_succeeded: { closes: "succeeded" },
  work_succeeded_late: { closes: "succeeded" },
  work_failed: { closes: "failed" },
  work_not_completed: { closes: "failed" },
  work_retry_scheduled: { opens: "waiting" },
  work_follow_scheduled: { closes: "succeeded", opens: "waiting" },
  dispatch_deferred: { opens: "waiting" },
  comp_started: { opens: "undoing" },
  comp_succeeded: { closes: "undone" },
  comp_failed: { closes: "undo-failed" },
  comp_follow_scheduled: { closes: "undoing", opens: "waiting" },
  comp_retry_scheduled: { closes: "undo-failed", opens: "waiting" },
};

export class History {
  events = [];
  #spans = new Map(); // by Step
  #open = new Map(); // by Step and token
  #following = new Set(); // by Step and token
  #undone = new Map(); // by Step
  #detached = new Map(); // by token

  constructor(flowId) {
    this.flowId = flowId;
  }

  async catchUp() {
    let events;
    do {
      ({ events } = await get(
        `engine/flows/${this.flowId}/events?from=${this.events.length}&limit=${AT_A_TIME}`,
      ));
      for (const event of events) this.#add(event);
    } while (events.length === AT_A_TIME);
  }

  /** Each is {token, kind, start, end, error, isFollow}, in order of start. One under way has no end. */
  spansOf(stepId) {
    return this.#spans.get(stepId) ?? [];
  }

  /** The Flows that an item has started, each as {detached_flow_id} and for a wait's its `reminder`. */
  detachedBy(token) {
    return this.#detached.get(token) ?? [];
  }

  /** A number that puts Steps in the order in which their undoing ended. */
  undoneAt(stepId) {
    return this.#undone.get(stepId) ?? this.events.length;
  }

  #add(event) {
    this.events.push(event);
    if (event.type === "comp_succeeded" || event.data.action === "undone")
      this.#undone.set(event.data.step_id, event.sequence);
    if (event.type === "flow_detached")
      this.#detached.set(event.data.token, [...this.detachedBy(event.data.token), event.data]);
    const meaning = MEANINGS[event.type];
    if (!meaning) return;
    const { step_id, token, error } = event.data;
    const [key, at] = [`${step_id} ${token}`, Date.parse(event.timestamp)];
    const open = this.#open.get(key);
    this.#open.delete(key);
    if (open) open.end = at;
    if (meaning.closes && open && open.kind !== "waiting")
      Object.assign(open, { kind: meaning.closes, error });
    else if (meaning.closes && error === undefined)
      this.#begin(step_id, { token, kind: meaning.closes, start: at, end: at });
    if (event.type === "work_follow_scheduled") this.#following.add(key);
    const isFollow = this.#following.has(key);
    if (meaning.opens)
      this.#open.set(key, this.#begin(step_id, { token, kind: meaning.opens, start: at, isFollow }));
  }

  #begin(stepId, span) {
    if (!this.#spans.has(stepId)) this.#spans.set(stepId, []);
    this.#spans.get(stepId).push(span);
    return span;
  }
}
