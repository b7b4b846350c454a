// The failed Flows that nobody has retried, grouped by Step and code.

import { h } from "../ui/dom.js";
import { card, link, remark, table } from "../ui/parts.js";
import { clip, count, figure, fromNow } from "../ui/words.js";

const MOST_GROUPS = 10;

export function failuresCard({ failures, unmended, earlier, words }) {
  const title = "Failures not retried";
  const more = earlier && h("p.pager", link("flows", "Flows that started earlier have failed", earlier));
  if (!failures.count) return card(title, null, remark(`None among the Flows of ${words}.`), more);
  const groups = grouped(failures.flows);
  const columns = {
    Step: ({ failed_step }) =>
      failed_step ? h("span.id", link(`steps/${failed_step}`, failed_step)) : h("span.muted", "No Step"),
    "Latest error": ({ code, error }) =>
      h("span.two-lines", { title: error }, h("code", code), " ", clip(error, 300)),
    Flows: ({ size, failed_step, code }) =>
      link("flows", count(size, "Flow"), { ...unmended, failed_step, code }),
    Latest: ({ timestamp }) => fromNow(timestamp),
  };
  const rest = groups.length - MOST_GROUPS;
  return card(
    title,
    failures.has_more && h("span.muted", `Among the latest ${figure(failures.count)}`),
    table(groups.slice(0, MOST_GROUPS), columns, "failures"),
    rest > 0 && h("p.pager", link("flows", `and ${count(rest, "rarer cause")}`, unmended)),
    more,
  );
}

/** The newest Flow of each group, with the group's size. */
function grouped(flows) {
  const groups = Map.groupBy(flows, (flow) => `${flow.failed_step} ${flow.code}`);
  return [...groups.values()]
    .map((group) => ({ ...group[0], size: group.length }))
    .sort((a, b) => b.size - a.size);
}
