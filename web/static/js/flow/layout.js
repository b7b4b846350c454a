// Lays a graph with no cycle out in columns, left to right.
//
// Each edge has a port of its own on its target, with its label before it, so labels never collide.
// Edges that leave one node share one lane across the columns that they skip.

const PORT = 20;
const LANE = 6;
const BEND = 44;
const GAP = 14;
const MARGIN = 20;
const LEAST_HEIGHT = 52;

/** Nodes are {id, width} and edges {from, to, labelWidth}. Both come back with their places. */
export function layOut(nodes, edges) {
  const boxes = new Map(
    nodes.map((node) => [node.id, { ...node, incoming: [], before: [], after: [], lanes: [] }]),
  );
  const links = edges.map((edge) => ({ ...edge, source: boxes.get(edge.from), target: boxes.get(edge.to) }));
  for (const link of links) link.target.incoming.push(link);
  const columns = intoColumns([...boxes.values()], links);
  for (const link of links) link.last = cross(link, columns);
  const size = { height: placeDown(columns), width: placeAcross(columns) };
  const placed = columns.flat().filter((box) => box.incoming);
  return {
    ...size,
    nodes: placed,
    edges: placed.flatMap(route),
    lanes: placed.map((box) => trunk(box, box.lanes)).filter(Boolean),
  };
}

function intoColumns(boxes, links) {
  const outgoing = Map.groupBy(links, (link) => link.source);
  const unmet = new Map(boxes.map((box) => [box, box.incoming.length]));
  const ordered = boxes.filter((box) => !box.incoming.length);
  for (const box of ordered) {
    box.column = Math.max(0, ...box.incoming.map((link) => link.source.column + 1));
    box.height = Math.max(LEAST_HEIGHT, box.incoming.length * PORT + 12);
    for (const { target } of outgoing.get(box) ?? []) {
      if (unmet.set(target, unmet.get(target) - 1).get(target) === 0) ordered.push(target);
    }
  }
  const columns = [];
  for (const box of ordered) {
    // What needs nothing stands just before its first consumer.
    if (!box.incoming.length && outgoing.has(box)) {
      box.column = Math.min(...outgoing.get(box).map((link) => link.target.column)) - 1;
    }
    (columns[box.column] ??= []).push(box);
  }
  return columns;
}

/** Extends the source's lane up to the target, and returns what stands just before the target. */
function cross({ source, target }, columns) {
  const join = (left, right) => {
    left.after.push(right);
    right.before.push(left);
    return left;
  };
  const skipped = target.column - source.column - 1;
  while (source.lanes.length < skipped) {
    const lane = { height: LANE, before: [], after: [] };
    join(source.lanes.at(-1) ?? source, lane);
    columns[source.column + source.lanes.push(lane)].push(lane);
  }
  return join(source.lanes[skipped - 1] ?? source, target);
}

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

function placeDown(columns) {
  const backwards = columns.toReversed();
  for (const [sweep, side] of [
    [columns, "before"],
    [backwards, "after"],
    [columns, "before"],
  ]) {
    for (const column of sweep) {
      for (const box of column) {
        // Boxes line up with boxes, and lanes go round them.
        const solid = box.incoming ? box[side].filter((other) => other.incoming) : [];
        const guides = solid.length ? solid : box[side];
        box.y = guides.length ? mean(guides.map((other) => other.y)) : (box.y ?? 0);
      }
      spread(column.sort((a, b) => a.y - b.y));
    }
  }
  const all = columns.flat();
  const top = all.reduce((least, box) => Math.min(least, box.y - box.height / 2), Infinity);
  for (const box of all) box.y = Math.round(box.y + MARGIN - top);
  return all.reduce((most, box) => Math.max(most, box.y + box.height / 2), 0) + MARGIN;
}

/** Parts overlapping boxes, moving them as little as it can: each crowd centres on where it wants to be. */
function spread(column) {
  const crowds = [];
  let stacked = 0;
  for (const box of column) {
    const offset = stacked + box.height / 2;
    const weight = box.incoming ? 1000 : 1;
    stacked += box.height + GAP;
    let crowd = { members: [[box, offset]], shift: box.y - offset, weight };
    while (crowds.length && crowds.at(-1).shift > crowd.shift) {
      const above = crowds.pop();
      above.members.push(...crowd.members);
      above.shift += ((crowd.shift - above.shift) * crowd.weight) / (above.weight += crowd.weight);
      crowd = above;
    }
    crowds.push(crowd);
  }
  for (const { members, shift } of crowds) for (const [box, offset] of members) box.y = offset + shift;
}

function placeAcross(columns) {
  let right = MARGIN - BEND;
  for (const column of columns) {
    const labels = column.flatMap((box) => box.incoming ?? []).map((link) => link.labelWidth);
    const entry = right + BEND;
    const x = entry + Math.max(0, ...labels);
    right = x + Math.max(...column.map((box) => box.width ?? 0));
    for (const box of column) Object.assign(box, { entry, x, exit: right });
  }
  return right + MARGIN;
}

function bend(from, x, y) {
  const middle = (from.exit + x) / 2;
  return `H${from.exit}C${middle} ${from.y} ${middle} ${y} ${x} ${y}`;
}

/** An edge's `path` begins where it leaves the shared lane, and `approach()` is the way up to there. */
function route(box) {
  const links = box.incoming.toSorted((a, b) => a.last.y - b.last.y);
  return links.map((link, index) => {
    const { last } = link;
    const y = box.y + (index - (links.length - 1) / 2) * PORT;
    const start = last.incoming ? last.x + last.width : last.exit;
    const approach = () =>
      trunk(link.source, link.source.lanes.slice(0, box.column - link.source.column - 1));
    return {
      ...link,
      x: box.x,
      y,
      approach,
      path: `M${start} ${last.y}${bend(last, box.entry, y)}H${box.x}`,
    };
  });
}

function trunk(box, lanes) {
  const stretches = lanes.map((lane, index) => bend(lanes[index - 1] ?? box, lane.entry, lane.y));
  return lanes.length ? `M${box.x + box.width} ${box.y}${stretches.join("")}H${lanes.at(-1).exit}` : "";
}
