// The failed Flows that nobody has retried, grouped by Step and error.

import { gistOf } from "../engine/search.js";
import { h } from "../ui/dom.js";
import { card, link, remark, table } from "../ui/parts.js";
import { count, figure, fromNow } from "../ui/words.js";

const MOST_GROUPS = 10;

export function failuresCard({ failures, unmended, earlier, words }) {
  const title = "Failures not retried";
  const more = earlier && h("p.pager", link("flows", "Flows that started earlier have failed", earlier));
  if (!failures.count) return card(title, null, remark(`None among the Flows of ${words}.`), more);
  const groups = grouped(failures.flows);
  const columns = {
    Step: ({ failed_step }) =>
      failed_step ? h("span.id", link(`steps/${failed_step}`, failed_step)) : h("span.muted", "No Step"),
    Error: ({ error }) => h("span.two-lines", { title: error }, error),
    Flows: ({ size, failed_step, error }) =>
      link("flows", count(size, "Flow"), { ...unmended, failed_step, error }),
    Latest: ({ latest }) => fromNow(latest),
  };
  const rest = groups.length - MOST_GROUPS;
  return card(
    title,
    failures.has_more && h("span.muted", `Among the latest ${figure(failures.count)}`),
    table(groups.slice(0, MOST_GROUPS), columns, "failures"),
    rest > 0 && h("p.pager", link("flows", `and ${count(rest, "rarer error")}`, unmended)),
    more,
  );
}

function grouped(flows) {
  const groups = Map.groupBy(flows, (flow) => `${flow.failed_step} ${gistOf(flow.error)}`);
  const describe = ([{ failed_step, error, timestamp }, ...others]) => ({
    failed_step,
    error: gistOf(error),
    latest: timestamp,
    size: 1 + others.length,
  });
  return [...groups.values()].map(describe).sort((a, b) => b.size - a.size);
}
