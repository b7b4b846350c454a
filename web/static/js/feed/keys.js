// The values of a keyed Feed, a page at a time.

import { address, query } from "../address.js";
import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { card, cursorLinks, link, remark, search, table } from "../ui/parts.js";
import { value as shown } from "../ui/values.js";
import { clip, count, moment } from "../ui/words.js";
import { failing } from "./failing.js";

const PAGE = 25;

export class KeyedValues {
  states = []; // of the keys on show
  #page;

  constructor(visit) {
    this.visit = visit;
    this.prefix = visit.params.get("prefix") ?? "";
    this.cursor = visit.params.get("cursor");
  }

  async load({ id, version }) {
    const asked = { prefix: this.prefix.trim(), cursor: this.cursor, limit: PAGE };
    this.#page = await get(`engine/feeds/${id}/values${query(asked)}`);
    this.states = this.#page.values.map(({ key }) => ({ id, version, key }));
  }

  view() {
    const { visit, prefix } = this;
    const [path, { values }] = [`feeds/${visit.id}`, this.#page];
    const narrow = (text) => {
      [this.prefix, this.cursor] = [text, null];
      visit.remember({ prefix: text });
      visit.refresh();
    };
    const columns = {
      Key: ({ key }) => h("span.id", link(path, clip(key, 100), { key })),
      Value: (each) => [shown(each.value), failing(each)],
      Since: ({ last_updated }) => moment(last_updated),
    };
    const to = (cursor) => address(path, { prefix, cursor });
    return card(
      "Values",
      search("Key starts with", prefix, narrow),
      values.length ? table(values, columns) : remark(`No ${prefix.trim() && "such "}key has left the seed.`),
      cursorLinks(this.#page, this.cursor, to, ["First", "Next"], count(values.length, "key")),
    );
  }
}
