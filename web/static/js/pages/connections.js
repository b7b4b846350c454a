// The Connections: what the Steps of each service share.

import { pauseButton } from "../acts/pause.js";
import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { stepLinks } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { count, exactDuration, figure, fromNow } from "../ui/words.js";
import { CATALOG_CHANGES, noneYet, ownedBy, searchable } from "./catalog.js";

const lines = (...texts) => texts.some(Boolean) && texts.filter(Boolean).map((text) => h("div", text));

export function connectionsPage(visit) {
  let connections, steps;
  visit.follow({
    ...CATALOG_CHANGES,
    poll: () => 5000,
    load: async () =>
      ([{ connections }, { steps }] = await Promise.all([get("engine/connections"), get("engine/steps")])),
  });
  const users = (id) => steps.filter((step) => step.http?.connection === id).map((step) => step.id);
  const none = noneYet(
    "connections",
    "Connections",
    "A Connection holds the address, credentials and limits of one service.",
  );
  return searchable(visit, "connections", "Find a Connection", () => connections, none, {
    Connection: ({ id, base_url, owner }) => [h("span.id", id), h("small.muted", base_url), ownedBy(owner)],
    Status: ({ paused, held_until }) => [
      badge(paused ? "paused" : "active"),
      held_until && h("small.muted", "Held back by a 429, and goes on ", fromNow(held_until)),
    ],
    Calls: ({ under_way, waiting }) =>
      lines(`${figure(under_way)} under way`, waiting && `${figure(waiting)} waiting`),
    Limits: ({ rate, max_concurrency }) =>
      lines(
        rate && `${count(rate.limit, "call")} in ${exactDuration(rate.per)}`,
        max_concurrency && `${count(max_concurrency, "call")} at once`,
      ),
    Sends: ({ oauth2, sign, headers = {} }) =>
      lines(
        oauth2 && `An OAuth2 token for ${oauth2.client_id}`,
        sign && "A signature",
        Object.keys(headers).join(", "),
      ),
    Steps: ({ id }) => users(id).length > 0 && stepLinks(users(id)),
    "":
      visit.mayOperate &&
      (({ id, paused }) => pauseButton(visit, "connections", id, paused, { class: "small" })),
  });
}
