// A plan as a graph: Steps, and the Attributes that pass between them.

import { h } from "../ui/dom.js";
import { arrowKeys, button, card, remark, revealSelected } from "../ui/parts.js";
import { badge, toneOf } from "../ui/status.js";
import { clip, count } from "../ui/words.js";
import { layOut } from "./layout.js";

const INPUTS = ""; // the node for what the Flow is started with; no Step has this id
const STEP_WIDTH = 184;
const GOAL_WIDTH = 224; // with room for a second mark
const INPUTS_WIDTH = 72;
const LETTER = 6.7;
const LONGEST_LABEL = 28;
const LEAST_ZOOM = 0.2;
const LEGIBLE = 0.85;
const MARKS = { task: "Task", runner: "Runner", flow: "Flow" };
const AFTER = "(after)"; // no Attribute has this name

export function goalSets(goals) {
  return goals ? [goals.steps, ...goalSets(goals.else)] : [];
}

export class Graph {
  #kept;

  /** `given` names the values that the Flow is started with. Its `zoom` is kept in `kept`. */
  constructor(plan, given, draw, kept = {}) {
    this.#kept = kept;
    const edges = edgesOf(plan, new Set(given));
    this.goals = new Set(goalSets(plan.goals).flat());
    const widthOf = (id) => (this.goals.has(id) ? GOAL_WIDTH : STEP_WIDTH);
    const nodes = Object.keys(plan.steps).map((id) => ({ id, width: widthOf(id) }));
    if (edges.some((edge) => edge.from === INPUTS)) nodes.unshift({ id: INPUTS, width: INPUTS_WIDTH });
    this.plan = plan;
    this.layout = layOut(nodes, edges);
    this.order = this.layout.nodes.map((node) => node.id).filter((id) => id !== INPUTS);
    this.draw = draw;
  }

  /** A running Flow gives `steps`, a Map of summaries, with `selected` and `onSelect`. */
  view(live = {}) {
    const { width, height, nodes, edges, lanes } = this.layout;
    const isNear = ({ from, to }) => from === live.selected || to === live.selected;
    const drawing = h(
      "div.drawing",
      {
        style: { width: `${width}px`, height: `${height}px`, zoom: this.#kept.zoom ?? 1 },
        onkeydown: arrowKeys,
      },
      h(
        "svg",
        { width, height },
        lanes.map((d) => h("path.wire", { d })),
        edges.map((edge) => !isNear(edge) && wire(edge, false)),
        edges.filter(isNear).map((edge) => wire(edge, true)),
      ),
      nodes.map((node) => this.#node(node, live)),
    );
    const tools = [
      h("span.muted", count(this.order.length, "Step")),
      this.#zoomer("−", "Zoom out", 0.7),
      this.#zoomer("+", "Zoom in", 1 / 0.7),
    ];
    return card(
      "Plan",
      tools,
      this.order.length ? h("div.graph", drawing) : remark("The given values already meet the goals."),
    );
  }

  /** Once it is first drawn, shrinks it to its frame if that leaves it legible. */
  fit() {
    const frame = document.querySelector(".graph");
    if (this.#kept.zoom || !frame) return;
    const snug = (frame.clientWidth - 1) / this.layout.width;
    this.#kept.zoom = snug < LEGIBLE ? 1 : Math.min(snug, 1);
    this.draw();
  }

  #zoomer(text, label, factor) {
    const zoom = Math.min(Math.max((this.#kept.zoom ?? 1) * factor, LEAST_ZOOM), 1);
    const onclick = () => {
      this.#kept.zoom = zoom;
      this.draw();
      revealSelected();
    };
    return button(text, onclick, {
      class: "square",
      "aria-label": label,
      title: label,
      "aria-disabled": zoom === this.#kept.zoom,
    });
  }

  #node({ id, x, y, width, height }, { steps, selected, onSelect }) {
    const style = { left: `${x}px`, top: `${y - height / 2}px`, width: `${width}px`, height: `${height}px` };
    if (id === INPUTS) return h("div.node.inputs", { style }, "Inputs");
    const { name, type, wait, flow } = this.plan.steps[id];
    const kind =
      (wait && (wait.signal ? "Signal" : "Timer")) ||
      (flow?.repeat && "Loop") ||
      (flow?.detach && "Detached");
    const marks = [kind || MARKS[type], this.goals.has(id) && "Goal"];
    const title = h(
      "span.name",
      h("span.one-line", id),
      marks.map((mark) => mark && h("span.mark", mark)),
    );
    if (!steps)
      return h(
        "div.node",
        { style, title: name },
        title,
        h("span.muted.one-line", name === id ? type : name),
      );
    const { status, progress } = steps.get(id);
    const props = {
      style,
      title: name,
      class: `node ${toneOf(status)}`,
      "aria-pressed": id === selected,
      tabindex: id === selected ? 0 : -1,
    };
    return button(
      [title, h("span.state", badge(status), h("span.muted.one-line", progress))],
      () => onSelect(id),
      props,
    );
  }
}

function edgesOf(plan, given) {
  const counts = (from, to, name) => {
    const attribute = plan.steps[to].attributes[name];
    return to !== from && (attribute[attribute.role]?.from?.includes(from) ?? true);
  };
  const wires = Object.entries(plan.attributes).flatMap(([name, { providers, consumers }]) =>
    (given.has(name) ? [INPUTS] : providers).flatMap((from) =>
      consumers.filter((to) => counts(from, to, name)).map((to) => ({ from, to, name })),
    ),
  );
  const orders = Object.entries(plan.steps).flatMap(([to, { after = [] }]) =>
    after.map((from) => ({ from, to, name: AFTER })),
  );
  const ends = [...wires, ...orders];
  return [...Map.groupBy(ends, ({ from, to }) => `${from} ${to}`).values()].map((same) => {
    const names = same.map((end) => end.name).join(", ");
    const label = clip(names, LONGEST_LABEL);
    return {
      from: same[0].from,
      to: same[0].to,
      names,
      label,
      labelWidth: Math.ceil(label.length * LETTER) + 16,
    };
  });
}

function wire({ from, to, path, approach, x, y, names, label }, near) {
  return h(
    "g.edge",
    { class: [near && "near", names === AFTER && "after"].filter(Boolean).join(" ") },
    h("title", `${names}: from ${from || "the inputs"} to ${to}`),
    h("path.wire", { d: near ? approach() + path : path }),
    h("path.arrow", { d: `M${x} ${y}l-6 -3v6z` }),
    h("text", { x: x - 11, y: y - 5 }, label),
  );
}
