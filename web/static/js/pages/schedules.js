// The schedules, and how their last runs went.

import { backfillButton } from "../acts/backfill.js";
import { address } from "../address.js";
import { get } from "../engine/api.js";
import { readPage } from "../engine/search.js";
import { h } from "../ui/dom.js";
import { listedStatus } from "../ui/flow-table.js";
import { link, stepLinks, table } from "../ui/parts.js";
import { badge, icon, wordFor } from "../ui/status.js";
import { clip, count, dated, fromNow, fullMoment, moment } from "../ui/words.js";
import { CATALOG_CHANGES, catalogHeading, noneYet, ownedBy } from "./catalog.js";

const PAGE = 20;
const RUNS = 5;

const ownFlows = (id) => ({ tag: [`schedule:${id}`] });

export const isAmiss = ({ missed, behind_since }) => Boolean(missed || behind_since);

export const lateTicks = ({ missed, behind_since, tick_input }) => [
  behind_since && [
    h("div", badge("behind")),
    h("small.muted", "The tick of ", moment(behind_since), " has yet to run"),
  ],
  missed && [
    h("div", badge("attention", `Missed ${count(missed.count, "tick")}`)),
    h("small.muted", "From ", moment(missed.since), " until ", moment(missed.until)),
    !tick_input && h("small.muted", "It has no tick_input, so it can't be backfilled"),
  ],
];

const COLUMNS = {
  Schedule: ({ id, flow, owner }) => [
    h("span.id", id),
    h("small", stepLinks(flow.goals.steps)),
    ownedBy(owner),
  ],
  Status: (each) => [
    (each.paused || !isAmiss(each)) && badge(each.paused ? "paused" : "active"),
    lateTicks(each),
  ],
  When: ({ cron, timezone, overlap }) => [
    h("code", cron),
    h("small.muted", timezone, overlap && `, overlap: ${overlap}`),
  ],
  "Next run": ({ next_run }) => next_run && [fullMoment(next_run), h("small.muted", fromNow(next_run))],
  "Last runs": ({ id, runs, last_skipped }) => [
    h(
      "span.badges",
      runs.length > 0 && h("span.runs", runs.map(run)),
      link("flows", "Its Flows", ownFlows(id)),
    ),
    last_skipped && h("small.muted", "Last skipped ", moment(last_skipped)),
  ],
  "Last error": ({ last_error, runs: [last] }) => {
    const error = last_error ? `Not started: ${last_error}` : last?.error;
    return error && h("p.cause", clip(error, 300));
  },
};

export function schedulesPage(visit) {
  const pager = visit.pager("schedules", PAGE, () => visit.refresh());
  let rows;
  visit.follow({
    ...CATALOG_CHANGES,
    poll: () => 10_000,
    async load() {
      const { schedules } = await get("engine/schedules");
      const withRuns = async (each) => ({ ...each, runs: (await readPage(ownFlows(each.id), RUNS)).flows });
      const amissFirst = schedules.toSorted((a, b) => isAmiss(b) - isAmiss(a));
      rows = await Promise.all(pager.slice(amissFirst).map(withRuns));
    },
  });
  const none = noneYet("schedules", "schedules", "A schedule starts a Flow at each tick of a cron line.");
  const columns = { ...COLUMNS, "": visit.mayOperate && ((schedule) => backfillButton(visit, schedule)) };
  return () => [
    catalogHeading("schedules"),
    h("section.card", rows.length ? table(rows, columns) : none, pager.controls()),
  ];
}

function run(flow) {
  const title = `${wordFor(listedStatus(flow))}, started ${dated(flow.timestamp)}`;
  return h("a", { href: address(`flows/${flow.id}`), title, "aria-label": title }, icon(listedStatus(flow)));
}
