// The console's addresses. They live in the fragment, as in #/flows/order-1?step=charge-card.

const ID = /^(?!\.+$)[\w.+:-]+$/;

/** `params` maps a name to a value or a list of values; empty ones are left out. */
export function address(path, params = {}) {
  const pairs = Object.entries(params).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter(Boolean)
      .map((value) => [name, value]),
  );
  const query = String(new URLSearchParams(pairs));
  return `#/${path}${query && "?"}${query}`;
}

/** `id` is null if no id could be written that way. */
export function currentAddress() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, ...rest] = path.replace(/\/$/, "").replace(/%3A/gi, ":").replace(/%2B/gi, "+").split("/");
  const id = rest.join("/");
  return {
    name: name || "flows",
    id: !id || ID.test(id) ? id : null,
    params: new URLSearchParams(query.join("?")),
  };
}
