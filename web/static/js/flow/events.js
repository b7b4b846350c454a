// A Flow's events, as a paged table.

import { h } from "../ui/dom.js";
import { card, select, table } from "../ui/parts.js";
import { brief, value } from "../ui/values.js";
import { clip, duration } from "../ui/words.js";

const PAGE = 15;

export class EventLog {
  #choice;
  #opened;

  constructor(visit) {
    this.draw = visit.draw;
    this.pager = visit.pager("events", PAGE);
    this.#choice = visit.kept("events shown", { ofStep: false });
    this.#opened = visit.kept("events opened", new Set());
  }

  view(flow, events, selected) {
    const start = Date.parse(flow.created_at);
    const shown = this.pager.slice(
      this.#choice.ofStep ? events.filter(({ data }) => data.step_id === selected) : events,
    );
    const choose = (choice) => {
      [this.#choice.ofStep, this.pager.number] = [choice === "step", 0];
      this.draw();
    };
    const columns = {
      "#": (event) => h("span.muted", event.sequence),
      After: ({ timestamp }) =>
        h("time.muted", { title: timestamp }, duration(Date.parse(timestamp) - start)),
      Event: (event) => h("code", event.type),
      Step: ({ data }) => data.step_id && h("span.one-line", { title: data.step_id }, data.step_id),
      Data: (event) => this.#data(event),
    };
    const choices = [
      ["all", "All events"],
      ["step", "The selected Step's"],
    ];
    return card(
      "Events",
      selected && select("Events to show", choices, this.#choice.ofStep ? "step" : "all", choose),
      table(shown, columns, "events plain"),
      this.pager.controls(),
    );
  }

  #data({ sequence, data }) {
    const { flow_id, step_id, token, ...rest } = data;
    const gist = Object.entries(rest).map(([name, json]) => `${name}: ${brief(json, 200)}`);
    const ontoggle = ({ target }) => {
      this.#opened[target.open ? "add" : "delete"](sequence);
      this.draw();
    };
    return h(
      "details",
      { key: sequence, open: this.#opened.has(sequence), ontoggle },
      h("summary", h("code.muted.one-line", clip(gist.join(", ") || `token: ${brief(token ?? null)}`, 200))),
      this.#opened.has(sequence) && value(data),
    );
  }
}
