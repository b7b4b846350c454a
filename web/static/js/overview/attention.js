// The newest Flows that need a person, each with its own entries.

import { find } from "../engine/api.js";
import { readPage } from "../engine/search.js";
import { h } from "../ui/dom.js";
import { card, flowLink, link, remark, table } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { clip, count, figure } from "../ui/words.js";

const FEW = 5;
const ENTRIES_SHOWN = 2;
const FRESH = 30_000; // a Flow may be large, so it is read again only this often, or when its count changes

export class Needy {
  #flows = [];
  #read = new Map();

  async list() {
    ({ flows: this.#flows } = await readPage({ attention: "true" }, FEW));
  }

  async readEntries() {
    const entriesOf = async ({ id, attention }) => {
      const known = this.#read.get(id);
      if (known?.attention === attention && Date.now() - known.at < FRESH) return [id, known];
      const entries = (await find(`engine/flows/${id}`))?.attention ?? [];
      return [id, { attention, entries, at: Date.now() }];
    };
    this.#read = new Map(await Promise.all(this.#flows.map(entriesOf)));
  }

  view(total) {
    if (!this.#flows.length) return card("Needs attention", null, remark("Nothing needs a person."));
    const columns = {
      Flow: ({ id }) => h("span.id", flowLink(id)),
      Work: ({ id, attention }) => [
        this.#read.get(id)?.entries.slice(0, ENTRIES_SHOWN).map(entry),
        attention > ENTRIES_SHOWN &&
          h("small.muted", `and ${count(attention - ENTRIES_SHOWN, "more entry", "more entries")}`),
      ],
    };
    const all = link("flows", `All ${figure(total)}`, { attention: "true" });
    return h("div.urgent", card("Needs attention", all, table(this.#flows, columns, "plain")));
  }
}

const entry = ({ kind, step_id, error }) => [
  h("div", badge(kind), " ", h("span.id", step_id)),
  h("span.muted.two-lines", { title: error }, clip(error, 300)),
];
