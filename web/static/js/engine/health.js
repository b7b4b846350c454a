// Steps' health, from what each live worker reports.

const WORST_FIRST = ["unhealthy", "unknown", "healthy"];

/** The worst report, or nothing if no worker has one. */
export function healthOf(stepId, { nodes }) {
  const reports = Object.values(nodes).map((node) => node.health[stepId]);
  return WORST_FIRST.map((status) => reports.find((report) => report?.status === status)).find(Boolean);
}

/** A Map of reports, by Step. */
export function unhealthySteps({ nodes }) {
  const reports = Object.values(nodes).flatMap((node) => Object.entries(node.health));
  return new Map(reports.filter(([, { status }]) => status === "unhealthy"));
}

export const runnersOf = (stepId, { runners }) => runners.filter(({ steps }) => steps?.includes(stepId));
