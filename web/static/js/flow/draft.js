// A Flow that is being put together in the start form.

import { newFlowId, post } from "../engine/api.js";
import { describeInput, optionalNames, read } from "./inputs.js";

export class Draft {
  texts = new Map(); // by input name; kept when the goals change
  id = "";
  tags = "";
  madeId = newFlowId();
  plan = null;
  required = [];
  optional = [];
  #plannings = 0;

  constructor(goals, space) {
    this.goals = goals;
    this.space = space;
  }

  text(name) {
    return this.texts.get(name) ?? "";
  }

  get filled() {
    return [...this.required, ...this.optional].filter(({ name }) => this.text(name));
  }

  get complete() {
    return (
      this.required.every(({ name }) => this.text(name)) &&
      this.filled.every((input) => !read(input, this.text(input.name)).mistake)
    );
  }

  /** An answer that a later planning has overtaken is dropped. */
  async replan(catalog) {
    const turn = ++this.#plannings;
    let found = { plan: null, required: [], optional: [] };
    try {
      if (this.goals.length) found = await this.#planned(catalog);
    } finally {
      if (turn === this.#plannings) Object.assign(this, found);
    }
  }

  start() {
    const inputs = Object.fromEntries(
      this.filled.map((input) => [input.name, read(input, this.text(input.name)).value]),
    );
    const tags = this.tags
      .split(",")
      .map((tag) => tag.trim())
      .filter(Boolean);
    return post("engine/flows", { ...this.#aim(), inputs, tags, id: this.id.trim() || this.madeId });
  }

  #aim() {
    return { goals: this.goals, space_id: this.space || null };
  }

  async #planned(catalog) {
    const aim = this.#aim();
    const bare = await post("engine/plan", aim);
    const optional = optionalNames(bare);
    // An optional value can bring in other Steps. Only its name counts for that.
    const inputs = Object.fromEntries(optional.filter((name) => this.text(name)).map((name) => [name, null]));
    const plan = Object.keys(inputs).length ? await post("engine/plan", { ...aim, inputs }) : bare;
    const describe = (name) => describeInput(name, plan, catalog);
    return {
      plan,
      required: plan.required.filter((name) => !optional.includes(name)).map(describe),
      optional: optional.map(describe),
    };
  }
}
