// A Flow that is being put together in the start form.

import { ID } from "../address.js";
import { Refusal, keptInTab, newFlowId, post } from "../engine/api.js";
import { statusOf } from "../engine/search.js";
import { Form } from "../ui/form.js";
import { flowLink } from "../ui/parts.js";
import { describeInput, optionalNames } from "./inputs.js";

const UNPLANNED = { plan: null, required: [], optional: [] };

/** The id of a start whose outcome the user has not seen. It outlasts Back and a reload. */
export const unseenStart = keptInTab("argyll.unseen-start");

export class Draft {
  plan = null;
  required = [];
  optional = [];
  #plannings = 0;

  // These have the names that the engine's refusals use.
  particulars = [
    { name: "id", label: "Flow id", note: "Optional" },
    { name: "tags", label: "Tags", note: "Optional, with commas between" },
  ].map((each) => ({ ...each, type: "string" }));

  constructor(visit) {
    this.goals = visit.params.getAll("goal");
    this.space = visit.params.get("space") ?? "";
    this.inputForm = new Form(visit.draw, visit.kept("inputs", new Map()));
    this.particularsForm = new Form(visit.draw, visit.kept("particulars", new Map()));
  }

  get given() {
    return [...this.required, ...this.optional.filter(({ name }) => this.inputForm.text(name))];
  }

  /** An answer that a later planning has overtaken is dropped. */
  async replan(catalog) {
    const turn = ++this.#plannings;
    let found = UNPLANNED;
    try {
      if (this.goals.length) found = await this.#planned(catalog);
    } finally {
      if (turn === this.#plannings) Object.assign(this, found);
    }
  }

  /** Returns the Flow's id, or throws a Refusal once the fields at fault are marked. */
  async start() {
    const form = this.particularsForm;
    form.forgive();
    const mistakes = this.inputForm.check(this.given);
    if (mistakes) throw new Refusal(400, mistakes);
    const typedId = form.text("id").trim();
    const unseen = unseenStart.get();
    if (typedId && typedId !== unseen) await this.#insistOnNew(typedId);
    const tags = form
      .text("tags")
      .split(",")
      .map((tag) => tag.trim())
      .filter(Boolean);
    const id = typedId || (unseen?.startsWith("console-") ? unseen : newFlowId());
    unseenStart.set(id);
    try {
      await post("engine/flows", { ...this.#aim(), inputs: this.inputForm.values(this.given), tags, id });
      return id;
    } catch (error) {
      if (error.status === 409 && id === unseen) throw this.#wentThrough(id);
      if (!error.passing && id !== unseen) unseenStart.forget();
      throw this.#placed(error);
    }
  }

  #wentThrough(id) {
    unseenStart.forget();
    this.particularsForm.object("id", ["The earlier start made ", flowLink(id), "."]);
    const earlier = "an earlier start, which got no answer, went through with other values";
    return new Refusal(409, `Nothing was started: ${earlier}. Press Start again for a second Flow.`);
  }

  /** The engine answers a repeated start as it does a new one, so it is asked first. */
  async #insistOnNew(id) {
    if (!ID.test(id) || (await statusOf(id)) === "deleted") return;
    this.particularsForm.object("id", ["This id is taken by ", flowLink(id, "an earlier Flow"), "."]);
    throw new Refusal(409, `Nothing was started: a Flow with the id ${id} exists already.`);
  }

  #placed(error) {
    const [, name, problem] = /^(id|tags)\b[^:]*: (.*)/s.exec(error.message) ?? [];
    if (!name) return error;
    this.particularsForm.object(name, `This ${problem}`);
    return new Refusal(
      error.status,
      `${this.particulars.find((each) => each.name === name).label}: ${problem}`,
    );
  }

  #aim() {
    return { goals: this.goals, space_id: this.space || null };
  }

  async #planned(catalog) {
    const aim = this.#aim();
    const bare = await post("engine/plan", aim);
    const optional = optionalNames(bare);
    // An optional value can bring in other Steps. Only its name counts for that.
    const inputs = Object.fromEntries(
      optional.filter((name) => this.inputForm.text(name)).map((name) => [name, null]),
    );
    const plan = Object.keys(inputs).length ? await post("engine/plan", { ...aim, inputs }) : bare;
    const describe = (name) => describeInput(name, plan, catalog);
    return {
      plan,
      required: plan.required
        .filter((name) => !optional.includes(name))
        .map((name) => ({ ...describe(name), required: true })),
      optional: optional.map(describe),
    };
  }
}
