// The values of a keyed Feed, a page at a time.

import { address, query } from "../address.js";
import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { card, cursorLinks, link, remark, search, table } from "../ui/parts.js";
import { inline } from "../ui/values.js";
import { clip, count, moment } from "../ui/words.js";
import { LIST_REACH, failing } from "./failing.js";
import { FeedLog, aggregateOf } from "./log.js";

const PAGE = 25;

export class KeyedValues {
  #page;
  #logs = new Map(); // of the keys on show

  constructor(visit) {
    this.visit = visit;
    this.prefix = visit.params.get("prefix") ?? "";
    this.cursor = visit.params.get("cursor");
  }

  get aggregates() {
    return [...this.#logs.values()].map(({ state }) => aggregateOf(state));
  }

  /** `states` are those of a subscription to its `aggregates`. */
  async load({ id, version }, states) {
    const { prefix, cursor } = this;
    const page = await get(`engine/feeds/${id}/values${query({ prefix, cursor, limit: PAGE })}`);
    const logOf = ({ key, value }) => {
      const known = this.#logs.get(key);
      return known?.state.version === version ? known : new FeedLog({ id, version, key, value }, LIST_REACH);
    };
    const before = String(this.aggregates);
    [this.#page, this.#logs] = [page, new Map(page.values.map((each) => [each.key, logOf(each)]))];
    if (String(this.aggregates) !== before) this.visit.refresh();
    else if (states) await Promise.all([...this.#logs.values()].map((log) => log.catchUp(states)));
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
      Value: ({ key, value }) => [inline(value, 120), failing(this.#logs.get(key))],
      Since: ({ last_updated }) => moment(last_updated),
    };
    const to = (cursor) => address(path, { prefix, cursor });
    return card(
      "Values",
      search("Key starts with", prefix, narrow),
      values.length ? table(values, columns) : remark(`No ${prefix && "such "}key has left the seed.`),
      cursorLinks(this.#page, this.cursor, to, ["First", "Next"], count(values.length, "key")),
    );
  }
}
