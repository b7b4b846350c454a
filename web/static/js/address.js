// The console's addresses. They live in the fragment, as in #/flows/order-1?step=charge-card.

export const ID = /^(?!\.+$)[\w.+:-]+$/;

const IN_NAMESPACE = /\/ns\/([^/]+)\/?$/;

export const NAMESPACE = decodeURIComponent(IN_NAMESPACE.exec(location.pathname)?.[1] ?? "default");

/** It keeps any prefix that a proxy adds. */
export const consoleOf = (namespace) =>
  location.origin +
  location.pathname.replace(IN_NAMESPACE, "/") +
  (namespace === "default" ? "" : `ns/${namespace}/`);

/** `params` maps a name to a value or a list of values; empty ones are left out. */
export function query(params) {
  const pairs = Object.entries(params).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter(Boolean)
      .map((value) => [name, value]),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const address = (path, params = {}) => `#/${path}${query(params)}`;

/** `id` is null if no id could be written that way. */
export function currentAddress() {
  const [path, ...asked] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, ...rest] = path.replace(/\/$/, "").replace(/%3A/gi, ":").replace(/%2B/gi, "+").split("/");
  const id = rest.join("/");
  return {
    name: name || (asked.length ? "flows" : "overview"), // a filter with no page is the list's
    id: !id || ID.test(id) ? id : null,
    params: new URLSearchParams(asked.join("?")),
  };
}
