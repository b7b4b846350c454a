// Starting a batch on the Flows that match a filter. The engine counts them, and starts it only for that count.

import { Refusal, find, newFlowId, post, unless } from "../engine/api.js";
import { queryOf } from "../engine/search.js";
import { Dialog, textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { inWords } from "../ui/flow-filter.js";
import { button } from "../ui/parts.js";
import { count } from "../ui/words.js";
import { cancelBody, cancelFields, resolveBody, resolveFields } from "./remedies.js";
import { replanBody, replanFields, replanGroups } from "./replan-many.js";

const mayBe = (status) => (filter) => ["", status].includes(filter.status);

// `fits` says whether it is offered for a filter, and `which` how the engine narrows that.
export const ACTIONS = {
  retry: {
    verb: "Retry",
    fits: (filter) => mayBe("failed")(filter) && filter.retried !== "true" && !isOutdated(filter),
    which: (query) => [
      "have failed, have finished rolling back and have not been retried",
      !query.cancelled && !query.codes?.includes("cancelled") && ". Cancelled ones are left out",
    ],
  },
  cancel: {
    verb: "Cancel",
    fits: mayBe("active"),
    which: (_, { abandon }) => (abandon ? "are active" : "are active and have not failed"),
    fields: cancelFields,
    options: cancelBody,
    danger: true,
  },
  resolve: {
    verb: "Resolve",
    fits: (filter) => ["", "true"].includes(filter.attention) && !isOutdated(filter),
    which: () => "need attention",
    fields: () => [resolveFields(), textField("Only the work of this Step (optional)", "step_id")],
    options: (fields) => resolveBody({ action: "stands", ...fields }), // they are counted before one is chosen
  },
  replan: {
    verb: "Replan",
    fits: (filter) => mayBe("active")(filter) && isOutdated(filter),
    which: () => "are active",
    fields: replanFields,
    options: replanBody,
  },
  erase: {
    verb: "Erase",
    fits: (filter, visit) => visit.isAdmin && ["completed", "failed"].includes(filter.status),
    which: () => "have ended. All that is stored of them is gone for good",
    danger: true,
  },
};

const isOutdated = (filter) => filter.outdated === "true" || Boolean(filter.outdated_step);

export const filterList = (query) =>
  h(
    "ul.conditions",
    { "aria-label": "Filter" },
    inWords(query).map((words) => h("li", words)),
  );

export function bulkButtons(visit, filter) {
  function ask(action) {
    // A time that is half typed has no value yet, and so would not count.
    const unfinished = document.querySelector("[role=search] input:invalid");
    if (unfinished) unfinished.reportValidity();
    else new Proposal(visit, action, queryOf(filter));
  }
  return Object.entries(ACTIONS)
    .filter(([, { fits }]) => fits(filter, visit))
    .map(([action, { verb }]) => button(`${verb} all…`, () => ask(action)));
}

class Proposal {
  #id = newFlowId(); // so that asking again, after a lost answer, starts no second batch
  #preview = null; // with the options that it was made for
  #previews = 0;

  constructor(visit, action, filter) {
    Object.assign(this, { visit, action, filter });
    this.dialog = new Dialog(
      visit,
      () => this.#content(),
      (fields) => this.#start(fields),
    );
    this.#refresh();
  }

  #refresh() {
    const fields = Object.fromEntries(new FormData(document.querySelector("dialog.card form")));
    this.dialog.work(() => this.#count(this.#options(fields)));
  }

  #options(fields) {
    return ACTIONS[this.action].options?.(fields) ?? {};
  }

  /** An answer that a later one has overtaken is dropped. */
  async #count(options) {
    const [turn, { action, filter }] = [++this.#previews, this];
    const preview = await post("engine/batches", { action, filter, options, dry_run: true });
    if (turn === this.#previews) this.#preview = { ...preview, options };
  }

  async #start(fields) {
    const [{ action, filter }, options] = [this, this.#options(fields)];
    if (action === "replan" && JSON.stringify(options) !== JSON.stringify(this.#preview.options)) {
      await this.#count(options);
      throw new Refusal(409, "Nothing was started. First see what would happen with these options.");
    }
    const request = { id: this.#id, action, filter, options, rate: Number(fields.rate) };
    await post("engine/batches", { ...request, expect: this.#preview.matched }).catch(
      unless(409, () => this.#countAgain(options)),
    );
    this.visit.go(`batches/${this.#id}`);
  }

  async #countAgain(options) {
    if (await find(`engine/batches/${this.#id}`)) return; // an earlier press has started it
    await this.#count(options);
    // While new Flows keep matching, as in an outage, no count would ever last.
    const [newest] = this.#preview.sample;
    if (newest) this.filter.until ??= new Date(Date.parse(newest.timestamp) + 1).toISOString();
    const now = count(this.#preview.matched, "Flow matches", "Flows match");
    throw new Refusal(409, `Nothing was started, since ${now} now. Look again, and confirm.`);
  }

  #content() {
    const { verb, which, fields, danger } = ACTIONS[this.action];
    const { matched, options, groups } = this.#preview ?? {};
    const flows = this.#preview && count(matched, "Flow");
    // Only these fields change which Flows are acted on, or how.
    const onchange = ({ target }) =>
      ["abandon", "keep", "step_id", "force", "inputs"].includes(target.name) && this.#refresh();
    return {
      title: `${verb} all that match`,
      body: [
        h("div", { tabindex: -1, autofocus: "" }, filterList(this.filter)), // so that Enter confirms nothing
        flows
          ? h("p", h("strong", flows), ": those that match and ", which(this.filter, options), ".")
          : h("p", "Counting…"),
        groups?.length > 0 && replanGroups(groups),
        h(
          "div.stack",
          { onchange },
          fields?.(),
          textField("Flows a second, at most", "rate", {
            type: "number",
            value: "10",
            min: 0.001,
            step: "any",
            required: true,
          }),
        ),
      ],
      confirm: matched > 0 && `${verb} ${flows}`,
      danger,
    };
  }
}
