// The inputs that a plan takes, described for a Form.

/** What the plan can use but does not insist on, and what would let a Step that it left out take part. */
export function optionalNames(plan) {
  const unprovided = Object.keys(plan.attributes).filter((name) => !plan.attributes[name].providers.length);
  const names = new Set([...unprovided, ...Object.values(plan.excluded.missing).flat()]);
  return [...names].filter((name) => !plan.required.includes(name)).sort();
}

/** The catalog tells of the Steps that the plan left out. */
export function describeInput(name, plan, catalog = plan) {
  const consumers = (plan.attributes[name] ?? catalog.attributes[name])?.consumers ?? [];
  const declared = consumers.map((id) => (plan.steps[id] ?? catalog.steps[id]).attributes[name]);
  const types = new Set(declared.map(typeToGive).filter((type) => type !== "any"));
  const users = `For ${consumers.slice(0, 3).join(", ")}${consumers.length > 3 ? " and others" : ""}`;
  return {
    name,
    type: types.size === 1 ? [...types][0] : "any",
    note: consumers.length > 0 && users,
    placeholder: declared.find((each) => each.optional?.default)?.optional.default,
    sensitive: sensitiveNames(plan).has(name),
  };
}

/** What a person may give as the outputs of one of the Step's items. */
export function describeOutputs({ attributes }) {
  const isForEach = Object.values(attributes).some((each) => each[each.role]?.for_each);
  const outputs = Object.entries(attributes).filter(([, { role }]) => role === "output");
  return outputs.map(([name, { type, sensitive }]) => ({
    name,
    type: isForEach && type === "array" ? "any" : type,
    sensitive,
  }));
}

/** Of the Flow or of one below it, whose id adds a Step and a token for each level. */
export function planOf(flow, id) {
  const stepIds = id
    .slice(flow.id.length)
    .split(":")
    .filter((_, place) => place % 2);
  return stepIds.reduce((plan, stepId) => plan.children[stepId], flow.plan);
}

export function sensitiveNames(plan) {
  const attributes = Object.values(plan.steps).flatMap((step) => Object.entries(step.attributes));
  const own = attributes.filter(([, { sensitive }]) => sensitive).map(([name]) => name);
  return new Set([...own, ...Object.values(plan.children).flatMap((child) => [...sensitiveNames(child)])]);
}

/** The values that a Flow was started with: a list for each name. */
export function givenValues(flow) {
  const given = Object.entries(flow.attributes).filter(([, [first]]) => first && first.step === undefined);
  return new Map(given.map(([name, all]) => [name, all.map((each) => each.value)]));
}

/** The declared type is that of what the Step receives, which is not always what is given. */
function typeToGive(attribute) {
  const { for_each, mapping, collect } = attribute[attribute.role] ?? {};
  if (mapping?.script || ["some", "all", "none"].includes(collect)) return "any";
  return for_each ? "array" : attribute.type;
}
