// The first page: what needs a person, what has failed, and what stands still.

import { address, query } from "../address.js";
import { get, readHealth } from "../engine/api.js";
import { LONGEST_PAGE, Statuses, readPage } from "../engine/search.js";
import { failuresCard } from "../overview/failures.js";
import { holdupsCard } from "../overview/holdups.js";
import { outcomesCard } from "../overview/outcomes.js";
import { h } from "../ui/dom.js";
import { flowTable } from "../ui/flow-table.js";
import { card, complaint, heading, link, remark, segments, warning } from "../ui/parts.js";
import { figure } from "../ui/words.js";
import { FLOW_CHANGES } from "./flows.js";
import { waitTable } from "./waits.js";

const FEW = 5;
const UNMENDED = { status: "failed", cancelled: "false", retried: "false" };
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
  let health, found;

  visit.follow({
    ...FLOW_CHANGES,
    poll: () => 5000,
    rest: 2000,
    async load() {
      health = await readHealth();
      found = health.postgres && (await read(SPANS.get(chosen)));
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
      tiles(found),
      h(
        "div.columns",
        h("div.stack", attentionCard(found), failuresCard(found)),
        h("div.stack", holdupsCard(visit, found), waitsCard(visit, found)),
      ),
      outcomesCard(found),
      found.figures.incomplete && h("p.muted", "There is too much to count, so some figures are too low."),
    ],
  ];
}

async function read({ stride, periods, words }) {
  const [figures, needy, { waits }, cluster, { connections }] = await Promise.all([
    get(`engine/overview${query({ stride, periods })}`),
    readPage({ attention: "true" }, FEW),
    get(`engine/waits?limit=${FEW}`),
    get("engine/cluster"),
    get("engine/connections"),
  ]);
  const { since } = figures.periods[0];
  const unmended = { ...UNMENDED, since };
  const statuses = new Statuses();
  // The engine finds Flows by their start, so one that waited for days and has just failed is among these.
  const earlier = { ...UNMENDED, until: since };
  const [failures, { count: anyEarlier }] = await Promise.all([
    readPage(unmended, LONGEST_PAGE),
    readPage(earlier, 1),
    statuses.load(needy.flows.map((flow) => flow.retried_by)),
  ]);
  const failed = { unmended, failures, earlier: anyEarlier > 0 && earlier };
  return { words, figures, needy, statuses, waits, cluster, connections, since, ...failed };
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

function tiles({ figures, failures, unmended, words }) {
  const tile = (title, number, href, tone, suffix) =>
    h(
      "a.card.tile",
      { href, class: number > 0 && tone },
      h("strong", figure(number), suffix),
      h("span", title),
    );
  return h(
    "div.tiles",
    tile("Need attention", figures.attention, address("flows", { attention: "true" }), "wary"),
    tile(
      `Of ${words}: failed, not retried`,
      failures.count,
      address("flows", unmended),
      "bad",
      failures.has_more && "+",
    ),
    tile("Active", figures.active, address("flows", { status: "active" })),
    tile("Wait for a signal", figures.waits, address("waits")),
  );
}

function attentionCard({ figures, needy, statuses }) {
  if (!needy.count)
    return card("Needs attention", null, remark("Nothing needs a person."));
  const all = link("flows", `All ${figure(figures.attention)}`, { attention: "true" });
  return h("div.urgent", card("Needs attention", all, flowTable(needy.flows, statuses)));
}

function waitsCard(visit, { figures, waits }) {
  if (!waits.length) return card("Open waits", null, remark("Nothing waits for a signal."));
  return card(
    "Open waits",
    link("waits", `All ${figure(figures.waits)}`),
    waitTable(visit, waits, { isBrief: true }),
  );
}
