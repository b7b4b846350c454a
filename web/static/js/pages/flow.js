// One Flow.

import { Actions } from "../acts/one-flow.js";
import { find, get } from "../engine/api.js";
import { Statuses } from "../engine/search.js";
import { attentionCard } from "../flow/attention.js";
import { EventLog } from "../flow/events.js";
import { Graph, goalSets } from "../flow/graph.js";
import { History } from "../flow/history.js";
import { givenValues } from "../flow/inputs.js";
import { Inspector } from "../flow/inspector.js";
import { peopleCard } from "../flow/people.js";
import { isUndoing, summarise } from "../flow/summary.js";
import { timeline } from "../flow/timeline.js";
import { verdict } from "../flow/verdict.js";
import { tellWait as tellAnyWait } from "../flow/waits.js";
import { h } from "../ui/dom.js";
import { bringIntoView, card, flowLink, flowTags, heading, link, revealSelected } from "../ui/parts.js";
import { named } from "../ui/values.js";
import { clip, listed, moment } from "../ui/words.js";

const ENTRIES = 5;
const DEEDS = 10;

export function flowPage(visit) {
  const { id, draw } = visit;
  const [history, actions, log] = [new History(id), new Actions(visit), new EventLog(visit)];
  const [statuses, entryPager] = [new Statuses(), visit.pager("attention", ENTRIES)];
  const tellWait = (step, wait) => tellAnyWait(visit, step, wait);
  const deedPager = visit.pager("deeds", DEEDS);
  let chosen = visit.params.get("step");
  let flow, graph, steps, selected, inspector, isTakenBack;

  // A retry's status, and the attention of children, change with no event of this Flow's.
  const isSettled = () =>
    flow?.deactivated_at && !flow.attention && statuses.of(flow.retried_by) !== "active";

  visit.tick(() => !flow.deactivated_at);
  visit.follow({
    topic: () => ({ aggregate_ids: [["flow", id]] }),
    poll: () => (isSettled() ? 60_000 : 5000),
    async load(_, show) {
      const state = await get(`engine/flows/${id}`);
      const isSamePlan = JSON.stringify(state.plan) === JSON.stringify(graph?.plan);
      const drawn = isSamePlan
        ? graph
        : new Graph(state.plan, givenValues(state).keys(), draw, visit.kept("graph"));
      const summary = (step) => summarise(step, state.executions[step], state.plan.steps[step]);
      const summaries = new Map(drawn.order.map((step) => [step, summary(step)]));
      isTakenBack ||= await wasTakenBack(state, [...summaries.values()]);
      [flow, graph, steps] = [state, drawn, summaries];
      const before = selected;
      select([chosen, flow.failed_step, selected].find((step) => steps.has(step)) ?? mostTelling(steps));
      show();
      graph.fit();
      if (selected !== before) revealSelected();
      await Promise.all([history.catchUp(), statuses.load([flow.retried_by])]);
    },
  });

  function select(step) {
    if (step !== selected) inspector = new Inspector(visit, step, history);
    selected = step;
  }

  function onSelect(step) {
    select((chosen = step));
    visit.remember({ step });
    draw();
    revealSelected();
    bringIntoView(".inspector");
  }

  return () => {
    const [all, step] = [[...steps.values()], steps.get(selected)];
    const items = step?.items.length > 1 ? inspector.items(step) : [];
    return [
      heading(h("span.id", id), {
        above: lineage(flow),
        below: particulars(flow),
        actions: actions.buttons(flow, all),
      }),
      verdict({ flow, steps: all, history, statuses, isTakenBack, onSelect, tellWait }),
      attentionCard(visit, flow, entryPager),
      graph.view({ steps, selected, onSelect }),
      h(
        "div.columns.details-first",
        h(
          "div.stack",
          timeline({ flow, steps: all, history, selected, items, onSelect }),
          log.view(flow, history.events, selected),
        ),
        h(
          "div.stack",
          step && inspector.view(flow, step),
          peopleCard(flow, history.events, deedPager),
          beginning(flow),
        ),
      ),
    ];
  };
}

/** A completed child may also undo the work of goals that it gave up, so only its parent can tell. */
async function wasTakenBack({ status, metadata }, steps) {
  const undoes = steps.some((step) => [...step.byStatus.keys()].some(isUndoing));
  if (status !== "completed" || !metadata.parent_flow_id || !undoes) return false;
  const parent = await find(`engine/flows/${metadata.parent_flow_id}`);
  return isUndoing(
    parent?.executions[metadata.parent_step_id].work_items[metadata.parent_work_item_token]?.status,
  );
}

function mostTelling(steps) {
  const all = [...steps.values()];
  return (all.find(({ execution }) => execution.status === "active") ?? all.at(-1))?.id;
}

function lineage({ metadata: { parent_flow_id, parent_step_id } }) {
  const parent =
    parent_flow_id &&
    link(`flows/${parent_flow_id}`, `Parent ${clip(parent_flow_id, 60)}`, { step: parent_step_id });
  return listed([link("flows", "Flows"), parent].filter(Boolean), " / ");
}

function particulars(flow) {
  const goals = goalSets(flow.plan.goals).map((set) => set.join(", "));
  return [
    h("span", "Started ", moment(flow.created_at)),
    h("span", `Goals: ${clip(goals.join("; else "), 80)}`),
    flow.metadata.retry_of && h("span", "Retry of ", flowLink(flow.metadata.retry_of)),
    flow.metadata.started_by && h("span", "Detached from ", flowLink(flow.metadata.started_by)),
    flow.metadata.triggered_by &&
      h(
        "span",
        "Trigger: ",
        link("triggers", flow.metadata.triggered_by, { find: flow.metadata.triggered_by }),
      ),
    flow.priority && flow.priority !== "normal" && h("span", `Priority: ${flow.priority}`),
    flow.exclusive && h("span", `Exclusive: ${clip(flow.exclusive.join(", "), 80)}`),
    flowTags(flow.tags),
  ];
}

function beginning(flow) {
  const given = [...givenValues(flow)].map(([name, all]) => [name, all.length > 1 ? all : all[0]]);
  return card(
    "Started with",
    null,
    h("div.part", named(Object.fromEntries(given), "No inputs")),
    Object.keys(flow.feeds).length > 0 && h("div.part", h("h3", "Feeds, as it read them"), named(flow.feeds)),
  );
}
