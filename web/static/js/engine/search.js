// Finding Flows. A filter has the names that it has in the address, and each is a text or a list of texts.

import { ID } from "../address.js";
import { find, post } from "./api.js";

export const STATUSES = ["active", "completed", "failed"];
export const LONGEST_PAGE = 1000;
export const CODES = `refused gave_up bad_output bad_input script expired unmet exhausted stopped cancelled
  timed_out`.split(/\s+/);

// The engine has these under the same names.
const FLAGS = ["cancelled", "attention", "retried", "overdue", "outdated", "failed"];
const SAME = ["search", "failed_step", "since", "until", "failed_since", "batch", "outdated_step"];
// `typed` is the tag that is still in its field.
const OTHERS = ["status", "id", "goal", "code", "http_status", "typed"];

export function filterIn(params) {
  const names = [...FLAGS, ...SAME, ...OTHERS];
  const filter = Object.fromEntries(names.map((name) => [name, params.get(name) ?? ""]));
  if (!STATUSES.includes(filter.status)) filter.status = "";
  return { ...filter, tag: params.getAll("tag").filter(Boolean) };
}

export const isNarrowed = (filter) => Object.keys(queryOf(filter)).length > 0;

/** The filter as the engine takes it. A Flow that is rolling back is both active and failed. */
export function queryOf(filter) {
  const text = (name) => filter[name]?.trim() || null;
  const list = (name) => text(name) && [text(name)];
  const tags = [...new Set([filter.tag ?? [], list("typed") ?? []].flat())];
  const query = {
    tags: tags.length ? tags : null,
    id_prefix: text("id"),
    goals: list("goal"),
    codes: list("code"),
    http_status: /^\d+$/.test(text("http_status")) ? Number(text("http_status")) : text("http_status"),
    ...Object.fromEntries(SAME.map((name) => [name, text(name)])),
    ...Object.fromEntries(FLAGS.map((name) => [name, text(name) && text(name) === "true"])),
    ...(filter.status === "failed" && !text("failed") ? { failed: true } : { statuses: list("status") }),
  };
  return Object.fromEntries(Object.entries(query).filter(([, value]) => value !== null));
}

export const readPage = (filter, limit, cursor) =>
  post("engine/flows/query", { ...queryOf(filter), limit, cursor });

/** Where a search leads, as a path and its params: to the one Flow that it finds, or else to the list. */
export async function placeOf(search) {
  const { flows } = await readPage({ search }, 2);
  if (flows.length !== 1) return ["flows", { search }];
  const [{ id }] = flows;
  const isChild = search.startsWith(`${id}:`) && ID.test(search) && (await statusOf(search)) !== "deleted";
  return [`flows/${isChild ? search : id}`];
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
