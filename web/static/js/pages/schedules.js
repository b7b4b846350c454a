// The schedules.

import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { empty, link, nothing, stepLinks, table } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { fromNow, moment } from "../ui/words.js";
import { CATALOG_CHANGES, catalogHeading } from "./catalog.js";

const COLUMNS = {
  Schedule: ({ id }) => h("span.id", id),
  Status: ({ paused }) => badge(paused ? "paused" : "active"),
  When: ({ cron, timezone }) => [h("code", cron), h("small.muted", timezone)],
  "Next run": ({ next_run }) =>
    next_run ? [moment(next_run), h("small.muted", fromNow(next_run))] : nothing(),
  Goals: ({ flow }) => stepLinks(flow.goals.steps),
  "Last error": ({ last_error }) => (last_error ? h("p.cause", last_error) : nothing()),
  Runs: ({ id }) => link("flows", "Its Flows", { id: `${id}-` }),
};

export function schedulesPage(visit) {
  let schedules;
  visit.follow({
    ...CATALOG_CHANGES,
    poll: () => 10_000,
    load: async () => ({ schedules } = await get("engine/schedules")),
  });
  const none = empty(
    "No schedules yet",
    "A schedule starts a Flow at each tick of a cron line. Register one with ",
    h("code", "POST /engine/schedules"),
    ".",
  );
  return () => [
    catalogHeading("schedules"),
    h("section.card", schedules.length ? table(schedules, COLUMNS) : none),
  ];
}
