// Finding Flows. A filter has the names that it has in the address, and each is a text or a list of texts.

import { find, post } from "./api.js";

export const STATUSES = ["active", "completed", "failed"];
export const LONGEST_PAGE = 1000;

const TEXTS = ["status", "id", "goal", "failed_step", "error", "since", "until", "attention", "retried"];
const MOST_PAGES_READ = 10;
const LONGEST_GIST = 200;

export function filterIn(params) {
  const filter = Object.fromEntries(TEXTS.map((name) => [name, params.get(name) ?? ""]));
  if (!STATUSES.includes(filter.status)) filter.status = "";
  return { ...filter, tag: params.getAll("tag").filter(Boolean) };
}

export const isNarrowed = (filter) => Object.values(filter).some((each) => String(each).trim());

/** An error without its Step, and with * for the ids and amounts by which one Flow's differs from the next. */
export function gistOf(error = "") {
  const cause = error.replace(/^step \S+ failed: /, "").slice(0, 2 * LONGEST_GIST);
  const general = (word) => (/^HTTP \d{3}$/.test(word) || !/\d/.test(word) ? word : "*");
  return cause.replace(/HTTP \d{3}\b|\w+(?:[-.+]\w+)*/g, general).slice(0, LONGEST_GIST);
}

/** One page of the engine's. It can't search by error, so with that filter a page may come back short. */
export async function readPage(filter, limit, cursor) {
  const text = (name) => filter[name]?.trim() || null;
  const flag = (name) => (filter[name] ? filter[name] === "true" : null);
  const page = await post("engine/flows/query", {
    statuses: filter.status ? [filter.status] : null,
    tags: filter.tag,
    id_prefix: text("id"),
    goals: text("goal") && [text("goal")],
    failed_step: text("failed_step"),
    since: text("since"),
    until: text("until"),
    attention: flag("attention"),
    retried: flag("retried"),
    limit,
    cursor,
  });
  const flows = page.flows.filter((flow) => !filter.error || gistOf(flow.error) === filter.error);
  return { ...page, flows };
}

/** At least `size` Flows, unless there are no more or they are too far between. */
export async function fillPage(filter, size, cursor) {
  let page = await readPage(filter, size, cursor);
  for (let read = 1; page.has_more && page.flows.length < size && read < MOST_PAGES_READ; read++) {
    const next = await readPage(filter, 4 * size, page.next_cursor);
    page = { ...next, flows: [...page.flows, ...next.flows] };
  }
  return page;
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
