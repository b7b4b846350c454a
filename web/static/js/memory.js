// What the pages in the tab's history remember, so that Back finds each as it was left.

const MOST = 100;

const memories = new Map();

/** The memory of the history's current entry: an object that lasts until a reload or a sign-out. */
export function recall() {
  if (!history.state) history.replaceState(`${Date.now()}-${Math.random()}`, "");
  if (!memories.has(history.state)) memories.set(history.state, {});
  if (memories.size > MOST) memories.delete(memories.keys().next().value);
  return memories.get(history.state) ?? {};
}

export const forgetAll = () => memories.clear();
