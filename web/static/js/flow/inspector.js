// One Step of a Flow: its inputs, outputs and Work Items.

import { h } from "../ui/dom.js";
import { card, flowLink, select } from "../ui/parts.js";
import { badge, wordFor } from "../ui/status.js";
import { brief, facts, named } from "../ui/values.js";
import { clip, count, duration, figure, moment } from "../ui/words.js";

const PAGE = 10;
const WORST_FIRST = ["compensate_failed", "failed", "in_doubt"];

/** Of one Step. */
export class Inspector {
  #choice;
  #opened = new Set();

  constructor(visit, stepId, tellWait) {
    this.draw = visit.draw;
    this.pager = visit.pager(`items of ${stepId}`, PAGE);
    this.tellWait = (wait) => h("div", tellWait(stepId, wait));
    this.#choice = visit.kept(`status of ${stepId}`);
  }

  /** The page of the Step's items that is on show. */
  items(step) {
    return this.pager.slice(step.byStatus.get(this.#status(step)) ?? step.items);
  }

  /** Until the user chooses, the items that went wrong. */
  #status({ byStatus }) {
    const status = this.#choice.status ?? WORST_FIRST.find((each) => byStatus.has(each));
    return byStatus.has(status) ? status : "";
  }

  view(step, definition) {
    const { execution, items } = step;
    const about = facts([
      ["Name", definition.name !== step.id && definition.name],
      ["Task", definition.task && h("code", definition.task.invoke.name)],
      ["Started", execution.started_at && moment(execution.started_at)],
      ["Took", execution.duration !== undefined && duration(execution.duration)],
      ["Carried over", execution.carried_over && "From the Flow that this one retries; not called again"],
      ["Waits for", step.waits.length > 0 && step.waits.map(this.tellWait)],
      [execution.status === "skipped" ? "Reason" : "Error", execution.error && h("p.cause", execution.error)],
      ["Code", execution.code && h("code", execution.code)],
      ["Lacked", execution.unsatisfied?.join(", ")],
    ]);
    return h(
      "div.inspector",
      { key: step.id },
      card(
        `Step ${step.id}`,
        badge(step.status),
        h("div.part", about),
        execution.inputs && h("div.part", h("h3", "Inputs"), named(execution.inputs)),
        execution.outputs && h("div.part", h("h3", "Outputs"), named(execution.outputs)),
        items.length > 0 && this.#itemList(step),
      ),
    );
  }

  #itemList(step) {
    const choices = [...step.byStatus].map(([status, same]) => [
      status,
      `${wordFor(status)} (${figure(same.length)})`,
    ]);
    const choose = (status) => {
      [this.#choice.status, this.pager.number] = [status, 0];
      this.draw();
    };
    const many = step.items.length > 1;
    return h(
      "div.part",
      h(
        "div.spread",
        h("h3", count(step.items.length, "Work Item")),
        many && select("Items to show", [["", "All"], ...choices], this.#status(step), choose),
      ),
      h(
        "div",
        this.items(step).map((item) => this.#item(item, many)),
      ),
      this.pager.controls(),
    );
  }

  #item(item, many) {
    const ontoggle = ({ target }) => {
      this.#opened[target.open ? "add" : "delete"](item.token);
      this.draw();
    };
    const note = many
      ? brief(item.inputs)
      : item.retry_count > 0 && count(item.retry_count, "retry", "retries");
    return h(
      "details.item",
      { key: item.token, open: this.#opened.has(item.token), ontoggle },
      h(
        "summary",
        h("span.muted", figure(item.number)),
        badge(item.status),
        h("span.muted.one-line", note),
        item.child_flow_id && flowLink(item.child_flow_id, "Child Flow"),
        many && WORST_FIRST.includes(item.status) && h("span.error", clip(item.error ?? "", 300)),
      ),
      this.#opened.has(item.token) && itemFacts(item, this.tellWait),
    );
  }
}

function itemFacts(item, tellWait) {
  return facts([
    ["Token", h("code", item.token)],
    ["Started", item.started_at && moment(item.started_at)],
    ["Ended", item.completed_at && moment(item.completed_at)],
    ["Retries", item.retry_count],
    ["Waits for", item.waiting_for?.map((wait) => tellWait({ ...wait, token: item.token }))],
    ["Error", item.error && h("p.cause", item.error)],
    ["Code", item.code && h("code", item.code)],
    ["Inputs", named(item.inputs)],
    ["Outputs", item.outputs && named(item.outputs)],
  ]);
}
