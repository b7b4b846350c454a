// JSON in which every number keeps its digits. One that a double would change stays as raw JSON.

export const keepsNumbers = "rawJSON" in JSON;

export function parse(text) {
  return JSON.parse(text, (_, value, { source }) => {
    if (typeof value === "number") return String(value) === source ? value : JSON.rawJSON(source);
    // With no prototype, a Step or an Attribute may be called "constructor".
    return typeOf(value) === "object" ? Object.setPrototypeOf(value, null) : value;
  });
}

export function typeOf(value) {
  if (value === null) return "null";
  if (JSON.isRawJSON(value)) return "number";
  return Array.isArray(value) ? "array" : typeof value;
}

/** The nearest double: good for drawing, never for showing or sending. */
export const approximate = (number) => Number(JSON.stringify(number));
