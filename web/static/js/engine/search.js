// Finding Flows. A filter has the names that it has in the address, and each is a text or a list of texts.

import { find, post } from "./api.js";

export const STATUSES = ["active", "completed", "failed"];
export const LONGEST_PAGE = 1000;
export const CODES = [
  "refused",
  "gave_up",
  "bad_output",
  "bad_input",
  "script",
  "expired",
  "stopped",
  "cancelled",
];

const FLAGS = ["cancelled", "attention", "retried"];
const TEXTS = ["status", "id", "goal", "failed_step", "code", "since", "until", ...FLAGS];

export function filterIn(params) {
  const filter = Object.fromEntries(TEXTS.map((name) => [name, params.get(name) ?? ""]));
  if (!STATUSES.includes(filter.status)) filter.status = "";
  return { ...filter, tag: params.getAll("tag").filter(Boolean) };
}

export const isNarrowed = (filter) => Object.values(filter).some((each) => String(each).trim());

export function readPage(filter, limit, cursor) {
  const text = (name) => filter[name]?.trim() || null;
  const flag = (name) => (filter[name] ? filter[name] === "true" : null);
  return post("engine/flows/query", {
    statuses: filter.status ? [filter.status] : null,
    tags: filter.tag,
    id_prefix: text("id"),
    goals: text("goal") && [text("goal")],
    failed_step: text("failed_step"),
    codes: text("code") && [text("code")],
    cancelled: flag("cancelled"),
    since: text("since"),
    until: text("until"),
    attention: flag("attention"),
    retried: flag("retried"),
    limit,
    cursor,
  });
}

/** The statuses of Flows that a page only mentions. One that has ended is asked for once. */
export class Statuses {
  #known = new Map();

  of(id) {
    return this.#known.get(id);
  }

  async load(ids) {
    const open = ids.filter((id) => id && (this.of(id) ?? "active") === "active");
    await Promise.all(open.map(async (id) => this.#known.set(id, await statusOf(id))));
  }
}

/** "deleted" if there is no such Flow. */
export async function statusOf(id) {
  return (await find(`engine/flows/${id}/status`))?.status ?? "deleted";
}
