// Retrying, cancelling or resolving all the Flows that match a filter.
// The list is fixed before the user agrees, so a Flow that matches later is left alone.

import { Refusal } from "../engine/api.js";
import { sleep } from "../engine/follower.js";
import { LONGEST_PAGE, readPage } from "../engine/search.js";
import { Dialog, STAY, choice, textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { button, flowLink } from "../ui/parts.js";
import { count, figure } from "../ui/words.js";
import { cancel, cancelFields, resolve, resolveFields, retrier, stillFolded } from "./remedies.js";

const INTERVAL = 100; // between Flows, so that a service which has just come back is not flooded
const MOST_REFUSALS_SHOWN = 20;

// `only` narrows the user's filter to the Flows for which the action means something.
// Those that `onRequest` picks out are left alone unless the user asks for them too.
const ACTIONS = [
  {
    verb: "Retry",
    only: { status: "failed", retried: "false" },
    which: "have failed and have not been retried",
    onRequest: {
      picks: (flow) => flow.code === "cancelled",
      isAskedFor: (filter) => filter.cancelled === "true" || filter.code === "cancelled",
      label: (flows) => `Include ${flows} that someone cancelled`,
      meaning: "A retry does the work that the cancel was meant to stop.",
    },
    sender() {
      const retry = retrier();
      return (id) => retry(id);
    },
  },
  {
    verb: "Cancel",
    only: { status: "active" },
    suits: (flow) => !flow.code,
    which: "are active and have not failed",
    danger: true,
    fields: cancelFields,
    sender: () => cancel,
  },
  {
    verb: "Resolve",
    only: { attention: "true" },
    which: "need attention",
    fields: () => [resolveFields(), textField("Only the work of this Step (optional)", "step_id")],
    sender: () => resolve,
  },
];

export function bulkButtons(visit, filter) {
  const canMatch = ({ only }) => Object.keys(only).every((name) => ["", only[name]].includes(filter[name]));
  return ACTIONS.filter(canMatch).map((action) =>
    button(`${action.verb} all…`, () => new Run(visit, action, { ...filter, ...action.only })),
  );
}

class Run {
  #found = []; // newest first
  #ids = []; // of those to act on, oldest first
  #includesAll = false;
  #isCounted = false;
  #fields = null; // what the user has agreed to
  #tried = 0;
  #untouched = 0;
  #refusals = [];
  #folded = new Set();
  #isRunning = false;

  constructor(visit, action, filter) {
    Object.assign(this, { visit, action, send: action.sender() });
    this.dialog = new Dialog(
      visit,
      () => this.#content(),
      (fields) => this.#run(fields),
    );
    this.dialog.work(() => this.#count(filter));
  }

  async #count(filter) {
    const { suits = () => true, onRequest } = this.action;
    const brief = (flow) => ({ id: flow.id, isOnRequest: onRequest?.picks(flow) });
    let page;
    do {
      page = await readPage(filter, LONGEST_PAGE, page?.next_cursor);
      this.#found.push(...page.flows.filter(suits).map(brief));
      this.visit.draw();
    } while (page.has_more && this.dialog.isOpen);
    this.#isCounted = true;
    this.#choose(Boolean(onRequest?.isAskedFor(filter)));
  }

  #choose(includesAll) {
    const chosen = this.#found.filter(({ isOnRequest }) => includesAll || !isOnRequest);
    [this.#includesAll, this.#ids] = [includesAll, chosen.map(({ id }) => id).reverse()];
    this.visit.draw();
  }

  /** It stops when the dialog closes. After an outage it goes on with the Flow that got no answer. */
  async #run(fields) {
    this.#fields ??= fields;
    this.#isRunning = true;
    try {
      while (this.#tried < this.#ids.length && this.dialog.isOpen) {
        await Promise.all([this.#sendFor(this.#ids[this.#tried]), sleep(INTERVAL)]);
        this.#tried++;
        this.visit.draw();
      }
    } catch (error) {
      if (error.status === 400) this.#fields = null; // the mistake is in the form
      throw error;
    } finally {
      this.#isRunning = false;
    }
    if (!this.dialog.isOpen) this.visit.notice = h("div.card.padded.stack", "Stopped.", this.#progress());
    return STAY;
  }

  async #sendFor(id) {
    try {
      const { folded = [], resolved } = await this.send(id, this.#fields);
      for (const feed of folded) this.#folded.add(feed);
      if (resolved === 0) this.#untouched++;
    } catch (error) {
      const isOwn = error instanceof Refusal && !error.passing && ![401, 403].includes(error.status);
      const mayBeTheForm = error.status === 400 && this.action.fields;
      if (!isOwn || mayBeTheForm) throw error;
      this.#refusals.push({ id, message: error.message });
    }
  }

  #content() {
    const { verb, which, fields, danger } = this.action;
    const [title, flows] = [`${verb} all that match`, count(this.#ids.length, "Flow")];
    if (!this.#isCounted) return { title, body: h("p", `Counting: ${figure(this.#found.length)} so far…`) };
    if (!this.#found.length)
      return { title, body: h("p", `Of the Flows that match, none ${which}.`), dismiss: "Close" };
    if (!this.#fields) {
      const said = h("p", h("strong", flows), `: those that match and ${which}. The oldest goes first.`);
      const confirm = this.#ids.length > 0 && `${verb} ${flows}`;
      return { title, body: [said, this.#offer(), fields?.()], confirm, danger };
    }
    const isLeft = this.#tried < this.#ids.length;
    return {
      title,
      body: [this.#progress(), isLeft && h("p.muted", "It goes on only while this stays open.")],
      dismiss: isLeft ? "Stop" : "Close",
      confirm: isLeft && !this.#isRunning && "Go on",
    };
  }

  #offer() {
    const size = this.#found.filter(({ isOnRequest }) => isOnRequest).length;
    if (!size) return null;
    const { label, meaning } = this.action.onRequest;
    const onchange = ({ target }) => this.#choose(target.checked);
    const box = { type: "checkbox", checked: this.#includesAll, onchange };
    return choice(box, label(count(size, "Flow")), meaning);
  }

  #progress() {
    const [refused, total] = [this.#refusals.length, this.#ids.length];
    const parts = [
      `${figure(this.#tried - refused - this.#untouched)} of ${figure(total)} done`,
      this.#untouched > 0 && `${figure(this.#untouched)} with nothing to resolve`,
      refused > 0 && `${figure(refused)} refused`,
    ];
    const refusal = ({ id, message }) => h("li", flowLink(id), h("small.muted", message));
    return [
      h("progress", { max: total, value: this.#tried, "aria-label": "Progress" }),
      h("p", { role: "status" }, parts.filter(Boolean).join(", ")),
      refused > 0 && h("ul.refusals", this.#refusals.slice(0, MOST_REFUSALS_SHOWN).map(refusal)),
      stillFolded([...this.#folded]),
    ];
  }
}
