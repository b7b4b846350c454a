// All that an approver sees: the waits that are assigned to them, oldest first.

import { answerButton } from "../acts/answer.js";
import { address, query } from "../address.js";
import { get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { cursorLinks, empty, heading } from "../ui/parts.js";
import { named } from "../ui/values.js";
import { count, fromNow } from "../ui/words.js";

const PAGE = 25;

export function inboxPage(visit) {
  const cursor = visit.params.get("cursor");
  let page;

  visit.follow({
    topic: () => ({}),
    poll: () => 3000,
    async load() {
      page = await get(`engine/waits${query({ cursor, limit: PAGE })}`);
    },
  });

  const question = (wait) =>
    h(
      "article.card.padded.stack",
      { key: wait.token, "aria-label": `${wait.name}, for ${wait.flow_id}` },
      h("div", h("h2", wait.name), wait.description && h("p.cause", wait.description)),
      Object.keys(wait.inputs).length > 0 && named(wait.inputs),
      h(
        "small.muted",
        `${wait.flow_id} asked ${wait.assignee} `,
        fromNow(wait.since),
        wait.until && [". It ends ", fromNow(wait.until)],
        ".",
      ),
      answerButton(visit, wait, { class: "primary" }),
    );

  return () =>
    h(
      "div.inbox.stack",
      heading("Inbox"),
      page.waits.length
        ? page.waits.map(question)
        : h(
            "div.card",
            empty("Nothing waits for you", "What is assigned to you or your groups appears here."),
          ),
      cursorLinks(
        page,
        cursor,
        (cursor) => address("waits", { cursor }),
        ["Oldest", "Newer"],
        count(page.waits.length, "wait"),
      ),
    );
}
