// The failed Flows that nobody has retried, in the engine's groups.

import { h } from "../ui/dom.js";
import { card, link, remark, table } from "../ui/parts.js";
import { clip, count, fromNow } from "../ui/words.js";

const MOST_GROUPS = 10;

export const errorOf = ({ code, http_status, error }) =>
  h(
    "span.two-lines",
    { title: error },
    code && [h("span.tag", code), " "],
    http_status && !error.includes(`HTTP ${http_status}`) && `HTTP ${http_status}: `,
    clip(error, 300),
  );

export function failuresCard({ figures: { failures }, unmended, words }) {
  const title = "Failures not retried";
  if (!failures.length) return card(title, null, remark(`None in ${words}.`));
  const columns = {
    Step: ({ step_id }) =>
      step_id ? h("span.id", link(`steps/${step_id}`, step_id)) : h("span.muted", "No Step"),
    "Latest error": errorOf,
    Flows: ({ count: size, step_id, code, http_status = 0 }) =>
      link("flows", count(size, "Flow"), {
        ...unmended,
        failed_step: step_id,
        code,
        http_status: String(http_status),
      }),
    Latest: ({ latest }) => fromNow(latest),
  };
  const rest = failures.length - MOST_GROUPS;
  return card(
    title,
    null,
    table(failures.slice(0, MOST_GROUPS), columns, "failures"),
    rest > 0 && h("p.pager", link("flows", `and ${count(rest, "rarer cause")}`, unmended)),
  );
}
