// One Flow.

import { get } from "../engine/api.js";
import { Actions } from "../flow/actions.js";
import { EventLog } from "../flow/events.js";
import { Graph, goalSets } from "../flow/graph.js";
import { History } from "../flow/history.js";
import { Inspector } from "../flow/inspector.js";
import { blamedStep, summarise } from "../flow/summary.js";
import { timeline } from "../flow/timeline.js";
import { verdict } from "../flow/verdict.js";
import { h } from "../ui/dom.js";
import { card, flowLink, flowTags, heading, link, revealSelected } from "../ui/parts.js";
import { named } from "../ui/values.js";
import { clip, listed, moment } from "../ui/words.js";

export function flowPage(visit) {
  const { id, draw } = visit;
  const [history, actions, log] = [new History(id), new Actions(visit), new EventLog(draw)];
  let inspector = new Inspector(draw);
  let chosen = visit.params.get("step");
  let flow, graph, steps, selected;

  visit.tick(() => !flow.deactivated_at);
  visit.follow({
    topic: () => ({ aggregate_ids: [["flow", id]] }),
    poll: () => (flow?.deactivated_at ? 60_000 : 5000),
    async load(_, show) {
      flow = await get(`engine/flows/${id}`);
      graph ??= new Graph(flow.plan, Object.keys(givenValues(flow)), draw);
      steps = new Map(graph.order.map((step) => [step, summarise(step, flow.executions[step])]));
      const before = selected;
      selected = steps.has(chosen) ? chosen : (blamedStep(flow) ?? selected ?? mostTelling(steps));
      show();
      graph.fit();
      if (selected !== before) revealSelected();
      await history.catchUp();
    },
  });

  function onSelect(step) {
    chosen = selected = step;
    inspector = new Inspector(draw);
    visit.remember({ step });
    draw();
    revealSelected();
  }

  return () => {
    const [all, step] = [[...steps.values()], steps.get(selected)];
    const items = step?.items.length > 1 ? inspector.items(step) : [];
    return [
      heading(h("span.id", id), {
        above: lineage(flow),
        below: particulars(flow),
        actions: actions.buttons(flow),
      }),
      actions.refusal(),
      verdict(flow, all, onSelect),
      graph.view({ steps, selected, onSelect }),
      h(
        "div.columns",
        h(
          "div.stack",
          timeline({ flow, steps: all, history, selected, items, onSelect }),
          log.view(flow, history.events, selected),
        ),
        h("div.stack", step && inspector.view(step, flow.plan.steps[selected]), beginning(flow)),
      ),
    ];
  };
}

function mostTelling(steps) {
  const all = [...steps.values()];
  return (all.find(({ execution }) => execution.status === "active") ?? all.at(-1))?.id;
}

function givenValues(flow) {
  const given = Object.entries(flow.attributes).filter(([, [first]]) => first && first.step === undefined);
  return Object.fromEntries(
    given.map(([name, all]) => [name, all.length > 1 ? all.map((each) => each.value) : all[0].value]),
  );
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
    flowTags(flow.tags),
  ];
}

function beginning(flow) {
  return card(
    "Started with",
    null,
    h("div.part", named(givenValues(flow), "No inputs")),
    Object.keys(flow.feeds).length > 0 && h("div.part", h("h3", "Feeds at the start"), named(flow.feeds)),
  );
}
