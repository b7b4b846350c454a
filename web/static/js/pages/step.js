// One Step of the catalog.

import { pauseButton } from "../acts/pause.js";
import { address } from "../address.js";
import { Refusal, get } from "../engine/api.js";
import { runnersOf } from "../engine/health.js";
import { readPage } from "../engine/search.js";
import { h } from "../ui/dom.js";
import { card, heading, link, remark, stepLinks, table, tags, warning } from "../ui/parts.js";
import { facts, inline, named, script, value } from "../ui/values.js";
import { duration, exactDuration, figure, listed } from "../ui/words.js";
import { HEALTH_CHANGES } from "./catalog.js";
import { consumers, health, isPaused, ownerOf, providers, readWithHealth, traits } from "./steps.js";

const HANDLINGS = {
  pure: "It changes nothing, so there is never anything to undo",
  final: "It can't be taken back, so what it was built on stands too",
};

const lengths = (all) => all.map(exactDuration).join(", ");
const goals = (sets) => [stepLinks(sets.steps), sets.else && [", or else ", goals(sets.else)]];

export function stepPage(visit) {
  let catalog, cluster, defaults, timing, outdated, step;
  visit.follow({
    ...HEALTH_CHANGES,
    async load() {
      [[catalog, cluster], defaults, timing, outdated] = await Promise.all([
        readWithHealth(),
        get("engine/defaults"),
        get(`engine/steps/${visit.id}/timing`),
        readPage({ outdated_step: visit.id }, 1),
      ]);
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
    outdated.flows.length > 0 &&
      warning(
        "Some active Flows have another version of this Step. ",
        link("flows", visit.mayOperate ? "Replan them" : "List them", { outdated_step: step.id }),
      ),
    h(
      "div.columns",
      h(
        "div.stack",
        card("About", null, h("div.part", about(step, cluster, catalog))),
        card("Retries and limits", null, h("div.part", limits(step, timing, defaults))),
        card("Attributes", null, wiring(step, catalog)),
      ),
      card("Definition", null, h("div.part.tall", value(step))),
    ),
  ];
}

function about(step, cluster, catalog) {
  const { http, task, wait, flow } = step;
  const kind = [step.type, http?.invoke.mode, ...traits(step), step.strict && "strict"];
  const action = (each) => {
    if (!each) return null;
    if (task) return [h("code", each.name), each.queue && h("span.muted", ` on the queue ${each.queue}`)];
    return h("code", `${each.method ?? "POST"} ${each.endpoint}`);
  };
  const [owner, runners] = [ownerOf(step, catalog), runnersOf(step.id, cluster)];
  const undo = (http ?? task ?? step.runner)?.compensate;
  const scripted = (title, each) => [title, each && script(each)];
  return facts([
    ["Description", step.description],
    ["Type", [kind.filter(Boolean).join(", "), h("small.muted", HANDLINGS[step.handling])]],
    ["Owner", owner && [owner, h("small.muted", "Another can replace it only by taking it over")]],
    ["Health", health(step, cluster)],
    [
      "Runners",
      step.type === "runner" && runners.length > 0 && listed(runners.map(({ id }) => link("workers", id))),
    ],
    ["Health URL", http && (http.health ? h("code", http.health) : h("span.muted", "None"))],
    ["Predicate", step.predicate ? script(step.predicate) : h("span.muted", "None")],
    ["After", step.after && stepLinks(step.after)],
    scripted("Requires", step.require),
    ["Connection", http?.connection && link("connections", http.connection, { find: http.connection })],
    ["Broker", task && h("code", task.broker)],
    ["Calls", action((http ?? task)?.invoke)],
    scripted("Request", http?.invoke.request),
    scripted("Response", http?.invoke.response),
    ["Undoes with", action((http ?? task)?.compensate)],
    [
      "Undoes",
      step.handling === "compensated" &&
        !flow &&
        (undo?.when === "attempted" ? "Work in doubt too" : "Work that succeeded"),
    ],
    scripted("Script", step.script),
    [flow?.detach ? "Starts a Flow for" : "Child's goals", flow && goals(flow.goals)],
    ["Detached with", flow?.detach && flow.detach !== true && named(flow.detach, "Nothing of its own")],
    ...(flow?.repeat ? loop(flow.repeat) : []),
    ["Signal", wait?.signal && link("waits", wait.signal, { signal: wait.signal })],
    ["Key", wait?.signal && (wait.key ? h("code", wait.key) : "The root Flow's id")],
    [
      "Waits for",
      wait?.for !== undefined &&
        (typeof wait.for === "number" ? exactDuration(wait.for) : h("code", wait.for)),
    ],
    ["Waits until", wait?.until && h("code", wait.until)],
    ["Otherwise", wait?.otherwise && inline(wait.otherwise)],
    ["Assignee", wait?.assignee && h("code", wait.assignee)],
    ["Reminds with", wait?.remind && [goals(wait.remind.goals), ` after ${lengths(wait.remind.after)}`]],
  ]);
}

const loop = ({ until, max, on_max, carry, delays, signal, key }) => [
  ["Repeats until", script(until)],
  ["Passes", `Up to ${figure(max)}, and then the Step ${on_max === "continue" ? "completes" : "fails"}`],
  [
    "Carries",
    carry && Object.entries(carry).map(([input, source]) => h("div", h("code", `${source} → ${input}`))),
  ],
  ["Between passes", delays && lengths(delays)],
  ["Goes on at the signal", signal && [link("waits", signal, { signal }), key && [" with ", h("code", key)]]],
];

function retries({ max_retries, retry_on, delays, longest_delay, total_delay, keeps_trying_for }) {
  const growing = delays.filter((delay) => delay < longest_delay);
  const isCut = growing.length === delays.length;
  const longest = () => {
    if (isCut) return `and so on up to ${exactDuration(longest_delay)}`;
    return `${exactDuration(longest_delay)}${max_retries === growing.length + 1 ? "" : " each time"}`;
  };
  return [
    max_retries < 0 ? "Without end" : max_retries ? `Up to ${figure(max_retries)}` : "None",
    retry_on && `, also for ${retry_on.join(", ")}`,
    delays.length > 0 && h("div", "After ", [...growing.map(exactDuration), longest()].join(", ")),
    total_delay > 0 && h("small.muted", `The delays add up to about ${duration(total_delay)}`),
    keeps_trying_for &&
      h(
        "small.muted",
        `Then it needs attention, and is still tried for up to ${exactDuration(keeps_trying_for)}`,
      ),
  ];
}

/** Each as it applies, whether the Step or the engine sets it. */
function limits(step, { invoke, compensate }, defaults) {
  const work = step.work_config ?? {};
  const setting = (own, usual, say = String) =>
    own === undefined ? [say(usual), h("span.muted", " (default)")] : say(own);
  const ofAction = (action, suffix) => [
    [`Timeout${suffix}`, action && exactDuration(action.timeout)],
    [`Heartbeat${suffix}`, action?.heartbeat && exactDuration(action.heartbeat)],
    [`Retries${suffix}`, action && retries(action)],
  ];
  return facts([
    ...ofAction(invoke, ""),
    [
      "Follows",
      step.http?.invoke.response && setting(step.http.invoke.max_follows, 1000, (most) => `Up to ${most}`),
    ],
    ...ofAction(compensate, " of an undo"),
    ["Items at once", setting(work.parallelism, 1)],
    ["Over all Flows", (invoke || step.flow) && setting(work.max_concurrency, "No cap")],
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
      Consumers: ({ name, role }) => role === "output" && consumers(name, catalog, step.id),
    },
  );
}
