// One Step of the catalog.

import { pauseButton } from "../acts/pause.js";
import { address } from "../address.js";
import { Refusal, get } from "../engine/api.js";
import { h } from "../ui/dom.js";
import { card, heading, link, remark, stepLinks, table, tags } from "../ui/parts.js";
import { facts, inline, script, value } from "../ui/values.js";
import { exactDuration, listed } from "../ui/words.js";
import { HEALTH_CHANGES } from "./catalog.js";
import { consumers, health, isPaused, providers, readWithHealth } from "./steps.js";

export function stepPage(visit) {
  let catalog, cluster, defaults, step;
  visit.follow({
    ...HEALTH_CHANGES,
    async load() {
      [[catalog, cluster], defaults] = await Promise.all([readWithHealth(), get("engine/defaults")]);
      step = catalog.steps[visit.id];
      if (!step) throw new Refusal(404, `no Step has the id ${visit.id}`);
    },
  });
  return () => [
    heading(h("span.id", step.id), {
      above: link("steps", "Steps"),
      below: [
        step.name !== step.id && h("span", step.name),
        link("flows", "Flows that failed here", { failed_step: step.id }),
        tags(step.tags),
      ],
      actions: [
        pauseButton(visit, "steps", step.id, isPaused(step.id, cluster)),
        h(
          "a.button.primary",
          { href: address("start", { goal: step.id }) },
          visit.mayOperate ? "Start with this goal" : "Plan this goal",
        ),
      ],
    }),
    h(
      "div.columns",
      h(
        "div.stack",
        card("About", null, h("div.part", about(step, cluster))),
        card("Retries and limits", null, h("div.part", limits(step, defaults))),
        card("Attributes", null, wiring(step, catalog)),
      ),
      card("Definition", null, h("div.part.tall", value(step))),
    ),
  ];
}

function about(step, cluster) {
  const { http, task, wait } = step;
  const kind = [
    step.type,
    http?.invoke.mode,
    step.handling !== "standard" && step.handling,
    step.strict && "strict",
  ];
  const action = (each) => {
    if (!each) return null;
    if (task) return [h("code", each.name), each.queue && h("span.muted", ` on the queue ${each.queue}`)];
    return h("code", `${each.method ?? "POST"} ${each.endpoint}`);
  };
  const scripted = (title, each) => [title, each && script(each)];
  return facts([
    ["Description", step.description],
    ["Type", kind.filter(Boolean).join(", ")],
    ["Health", health(step, cluster)],
    ["Health URL", http && (http.health ? h("code", http.health) : h("span.muted", "None"))],
    ["Predicate", step.predicate ? script(step.predicate) : h("span.muted", "None")],
    ["After", step.after?.map((id) => [link(`steps/${id}`, id), " "])],
    scripted("Requires", step.require),
    ["Connection", http?.connection && link("connections", http.connection, { find: http.connection })],
    ["Broker", task && h("code", task.broker)],
    ["Calls", action((http ?? task)?.invoke)],
    scripted("Request", http?.invoke.request),
    scripted("Response", http?.invoke.response),
    ["Undoes with", action((http ?? task)?.compensate)],
    [
      "Undoes",
      http?.compensate &&
        (http.compensate.when === "attempted" ? "Work in doubt too" : "Work that succeeded"),
    ],
    scripted("Script", step.script),
    ["Child's goals", step.flow && stepLinks(step.flow.goals.steps)],
    ["Signal", wait?.signal && link("waits", wait.signal, { signal: wait.signal })],
    ["Key", wait?.signal && (wait.key ? h("code", wait.key) : "The root Flow's id")],
    [
      "Waits for",
      wait?.for !== undefined &&
        (typeof wait.for === "number" ? exactDuration(wait.for) : h("code", wait.for)),
    ],
    ["Waits until", wait?.until && h("code", wait.until)],
    ["Otherwise", wait?.otherwise && inline(wait.otherwise)],
  ]);
}

/** Each as it applies, whether the Step or the engine sets it. */
function limits(step, defaults) {
  const work = step.work_config ?? {};
  const actions = step.http ?? step.task;
  const setting = (own, usual, say = String) =>
    own === undefined ? [say(usual), h("span.muted", " (default)")] : say(own);
  const retries = (own) => {
    const of = (name, say) => setting(own[name], defaults[name], say);
    return [
      of("max_retries", (most) => (most < 0 ? "Without end" : `Up to ${most}`)),
      own.retry_on?.length > 0 && `, also for ${own.retry_on.join(", ")}`,
      h("br"),
      [
        "Backoff ",
        of("backoff_type"),
        " from ",
        of("init_backoff", exactDuration),
        " to ",
        of("max_backoff", exactDuration),
      ],
    ];
  };
  const timeout = (own) => setting(own || undefined, defaults.timeout, exactDuration);
  return facts([
    ["Timeout", actions && timeout(actions.invoke.timeout)],
    ["Retries", actions && retries(work)],
    [
      "Follows",
      step.http?.invoke.response && setting(actions.invoke.max_follows, 1000, (most) => `Up to ${most}`),
    ],
    [
      "Timeout of an undo",
      actions?.compensate && timeout(actions.compensate.timeout || actions.invoke.timeout),
    ],
    ["Retries of an undo", actions?.compensate && retries({ ...work, ...work.compensate })],
    ["Items at once", setting(work.parallelism, 1)],
    ["Over all Flows", (actions || step.flow) && setting(work.max_concurrency, "No cap")],
    [
      "If an item fails",
      setting(work.on_failure, "fail", (word) => (word === "fail" ? "The Step fails" : "The others go on")),
    ],
    [
      "Result reused for",
      step.handling === "memoized" && setting(work.memo_ttl, defaults.memo_ttl, exactDuration),
    ],
  ]);
}

function wiring(step, catalog) {
  const rows = Object.entries(step.attributes).map(([name, attribute]) => ({ name, ...attribute }));
  const source = ({ name, role, feed, ...blocks }) => {
    if (feed) return link(`feeds/${feed.id}`, `Feed ${feed.id}`);
    const isCollected = role === "required" || role === "optional";
    return isCollected && providers(blocks[role]?.from ?? catalog.attributes[name].providers);
  };
  const marks = (row) => [row.role, ...["sensitive", "indexed", "compensated"].filter((mark) => row[mark])];
  if (!rows.length) return remark("It needs nothing and gives nothing.");
  return table(
    rows.toSorted((a, b) => (a.role === "output") - (b.role === "output")),
    {
      Name: ({ name }) => h("code", name),
      Role: (row) => listed(marks(row)),
      Type: ({ type }) => type,
      Providers: source,
      Consumers: ({ name, role }) => role === "output" && consumers(name, catalog),
    },
  );
}
