// The latest events of one Feed, or of one key of it, each read once.

import { query } from "../address.js";
import { get } from "../engine/api.js";

export const aggregateOf = ({ id, version, key }) => ["feed", [id, version, key].filter(Boolean).join(":")];

export class FeedLog {
  events = null; // until it has been read
  first = 0;

  /** `reach` is how many events it goes back. */
  constructor(state, reach) {
    this.state = state;
    this.reach = reach;
  }

  ofType(type) {
    return this.events?.filter((event) => event.type === type);
  }

  /** Only a subscription's states tell where the log ends. */
  async catchUp(states) {
    const { id, key } = this.state;
    const end = states.find((each) => each.id[1] === aggregateOf(this.state)[1])?.sequence ?? 0;
    const start = Math.max(0, end - this.reach);
    const isOfUse = (event) => start >= this.first && event.sequence >= start && event.sequence < end;
    const kept = this.events?.filter(isOfUse) ?? [];
    const from = kept.length ? kept.at(-1).sequence + 1 : start;
    const path = `engine/feeds/${id}/events${query({ key, from, limit: end - from })}`;
    const fresh = from < end ? (await get(path)).events : [];
    [this.events, this.first] = [[...kept, ...fresh], start];
  }
}
