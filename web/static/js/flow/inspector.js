// One Step of a Flow: its inputs, outputs and Work Items.

import { askToResolve } from "../acts/resolve.js";
import { h } from "../ui/dom.js";
import { button, card, flowLink, select } from "../ui/parts.js";
import { badge, wordFor } from "../ui/status.js";
import { brief, facts, named, value } from "../ui/values.js";
import { clip, count, duration, figure, moment } from "../ui/words.js";
import { tellApart } from "./summary.js";
import { tellWait } from "./waits.js";

const PAGE = 10;
const WORST_FIRST = ["compensate_failed", "failed", "in_doubt"];

/** Of one Step. */
export class Inspector {
  #choice;
  #opened;

  constructor(visit, stepId, history) {
    Object.assign(this, { visit, history, draw: visit.draw });
    this.pager = visit.pager(`items of ${stepId}`, PAGE);
    this.#choice = visit.kept(`status of ${stepId}`);
    this.#opened = visit.kept(`opened of ${stepId}`, new Set());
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

  view(flow, step) {
    const { execution, definition, items } = step;
    const { repeat } = definition.flow ?? {};
    const about = facts([
      ["Name", definition.name !== step.id && definition.name],
      ["Task", definition.task && h("code", definition.task.invoke.name)],
      ["After", definition.after?.join(", ")],
      ["Requires", definition.require && h("code", definition.require.script)],
      [
        "Repeats",
        repeat && ["until ", h("code", repeat.until.script), `, at most ${count(repeat.max, "time")}`],
      ],
      ["Started", execution.started_at && moment(execution.started_at)],
      ["Took", execution.duration !== undefined && duration(execution.duration)],
      ["Carried over", execution.carried_over && "From the Flow that this one retries; not called again"],
      ["Waits for", step.waits.length > 0 && step.waits.map((wait) => this.#wait(step, wait))],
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
        items.length > 0 && this.#itemList(flow, step),
      ),
    );
  }

  #wait(step, wait) {
    return h("div", tellWait(this.visit, step.definition, wait));
  }

  #itemList(flow, step) {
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
        h("h3", count(step.items.length, ...(step.itemWord === "Pass" ? ["pass", "passes"] : ["Work Item"]))),
        many && select("Items to show", [["", "All"], ...choices], this.#status(step), choose),
      ),
      h(
        "div",
        this.items(step).map((item) => this.#item(flow, step, item)),
      ),
      this.pager.controls(),
    );
  }

  #item(flow, step, item) {
    const many = step.items.length > 1;
    const ontoggle = ({ target }) => {
      this.#opened[target.open ? "add" : "delete"](item.token);
      this.draw();
    };
    const note = many
      ? brief(tellApart(item, [...this.items(step), ...step.items.slice(0, 2)]), 200)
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
        this.#detached(step, item),
        many && WORST_FIRST.includes(item.status) && h("span.error", clip(item.error ?? "", 300)),
      ),
      this.#opened.has(item.token) && this.#facts(flow, step, item),
    );
  }

  /** An item that was carried over, or found its Flow started, has no event that says so. */
  #detached({ definition }, { token, outputs }) {
    const started = this.history.detachedBy(token);
    if (!started.length && definition.flow?.detach && outputs?.flow_id)
      return flowLink(outputs.flow_id, "Detached Flow");
    return started.map(({ detached_flow_id, reminder }) =>
      flowLink(detached_flow_id, reminder ? `Reminder ${reminder}` : "Detached Flow"),
    );
  }

  #facts(flow, step, item) {
    return facts([
      ["Token", h("code", item.token)],
      ["Started", item.started_at && moment(item.started_at)],
      ["Ended", item.completed_at && moment(item.completed_at)],
      ["Retries", item.retry_count],
      ["Waits for", item.waiting_for?.map((wait) => this.#wait(step, { ...wait, item }))],
      ["Progress", "progress" in item && value(item.progress)],
      ["Error", item.error && h("p.cause", item.error)],
      ["Code", item.code && h("code", item.code)],
      ["Inputs", named(item.inputs)],
      ["Outputs", item.outputs && named(item.outputs)],
      ["In doubt", this.#unlistedDoubt(flow, step, item)],
    ]);
  }

  /** Doubt that nothing was undone for is no entry of attention, and yet it can hold up a retry. */
  #unlistedDoubt(flow, step, item) {
    const isListed = flow.attention?.some(({ token }) => token === item.token);
    if (!this.visit.mayOperate || step.status !== "in_doubt" || item.status !== "in_doubt" || isListed)
      return null;
    const choices = [{ action: "undone" }, { action: "stands" }];
    const entry = { ...item, kind: "in_doubt", flow_id: flow.id, step_id: step.id, choices };
    return button("Resolve…", () => askToResolve(this.visit, flow, entry), { class: "small" });
  }
}
