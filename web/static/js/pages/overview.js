// The first page: what needs a person, what is failing or has failed, and what stands still.

import { address, query } from "../address.js";
import { get, readHealth } from "../engine/api.js";
import { Statuses, readPage } from "../engine/search.js";
import { Needy } from "../overview/attention.js";
import { beginningCard } from "../overview/beginning.js";
import { failuresCard } from "../overview/failures.js";
import { holdupsCard, unstartedCard } from "../overview/holdups.js";
import { outcomesCard } from "../overview/outcomes.js";
import { retryingCard, rollbacksCard } from "../overview/retries.js";
import { h } from "../ui/dom.js";
import { flowTable } from "../ui/flow-table.js";
import { card, complaint, heading, link, remark, segments, warning } from "../ui/parts.js";
import { figure } from "../ui/words.js";
import { FLOW_CHANGES } from "./flows.js";
import { waitTable } from "./waits.js";

const FEW = 5;
const UNMENDED = { cancelled: "false", retried: "false" };
const MINUTE = 60_000;
const SPANS = new Map([
  ["hour", { stride: 2 * MINUTE, periods: 30, words: "the last hour" }],
  ["day", { stride: 60 * MINUTE, periods: 24, words: "the last day" }],
  ["week", { stride: 360 * MINUTE, periods: 28, words: "the last week" }],
]);
const CHOICES = [
  ["hour", "Hour"],
  ["day", "Day"],
  ["week", "Week"],
];

export function overviewPage(visit) {
  let chosen = SPANS.has(visit.params.get("last")) ? visit.params.get("last") : "day";
  const needy = new Needy();
  let health, found;

  visit.follow({
    ...FLOW_CHANGES,
    poll: () => 5000,
    rest: 2000,
    async load(_, show) {
      const latest = await readHealth();
      const [figures] = latest.postgres ? await Promise.all([read(SPANS.get(chosen)), needy.list()]) : [];
      [health, found] = [latest, figures];
      show();
      if (found) await needy.readEntries();
    },
  });

  function choose(last) {
    chosen = last;
    visit.remember({ last });
    visit.refresh();
    visit.draw();
  }

  return () => [
    heading("Overview", { actions: segments("Period", CHOICES, chosen, choose) }),
    troubles(health),
    found && [
      found.steps !== null && beginningCard(visit, found.steps),
      tiles(found),
      retryingCard(visit, found),
      rollbacksCard(visit, found),
      h(
        "div.columns",
        h("div.stack", needy.view(found.figures.attention), failuresCard(found), overdueCard(found)),
        h("div.stack", unstartedCard(visit, found), holdupsCard(visit, found), waitsCard(visit, found)),
      ),
      outcomesCard(found),
      found.figures.incomplete && h("p.muted", "There is too much to count, so some figures are too low."),
    ],
  ];
}

async function read({ stride, periods, words }) {
  const [figures, overdue, newest, { waits }, cluster, { connections }, { schedules }, { triggers }] =
    await Promise.all([
      get(`engine/overview${query({ stride, periods })}`),
      readPage({ overdue: "true" }, FEW),
      readPage({}, 1),
      get(`engine/waits?limit=${FEW}`),
      ...["cluster", "connections", "schedules", "triggers"].map((name) => get(`engine/${name}`)),
    ]);
  const steps = newest.count ? null : (await get("engine/steps")).count; // counted only while there is no Flow
  const { since } = figures.periods[0];
  const unmended = { ...UNMENDED, failed_since: since };
  return {
    words,
    figures,
    overdue,
    waits,
    cluster,
    connections,
    schedules,
    triggers,
    steps,
    since,
    unmended,
  };
}

function troubles({ postgres, redis, workers }) {
  const more = link("workers", "See the workers");
  if (!postgres)
    return complaint(["Postgres is unhealthy, so nothing can be read and no Flow moves. ", more, "."]);
  return [
    !workers && complaint(["No worker is running, so no call is made. ", more, "."]),
    !redis && warning("Redis is unhealthy. Flows go on, but more slowly."),
  ];
}

function tiles({ figures, unmended, words }) {
  const tile = (title, number, href, tone) =>
    h(
      href ? "a.card.tile" : "div.card.tile",
      { href, class: number > 0 && tone },
      h("strong", figure(number)),
      h("span", title),
    );
  const retrying = figures.retrying.reduce((sum, { count }) => sum + count, 0);
  return h(
    "div.tiles",
    tile("Need attention", figures.attention, address("flows", { attention: "true" }), "wary"),
    tile("Items being retried", retrying, null, "wary"),
    tile(`Failed in ${words}, not retried`, figures.failed, address("flows", unmended), "bad"),
    tile("Overdue", figures.overdue, address("flows", { overdue: "true" }), "wary"),
    tile("Active", figures.active, address("flows", { status: "active" })),
    tile("Wait for a signal", figures.waits, address("waits")),
  );
}

function overdueCard({ figures, overdue }) {
  const all = link("flows", `All ${figure(figures.overdue)}`, { overdue: "true" });
  return overdue.count > 0 && card("Overdue", all, flowTable(overdue.flows, new Statuses()));
}

function waitsCard(visit, { figures, waits }) {
  if (!waits.length) return card("Open waits", null, remark("Nothing waits for a signal."));
  return card(
    "Open waits",
    link("waits", `All ${figure(figures.waits)}`),
    waitTable(visit, waits, { isBrief: true }),
  );
}
