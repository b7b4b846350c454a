// Pages describe what they show with h(), and render() changes only what differs, which keeps
// focus, scrolling and half-typed text. Whatever is not made by h() becomes a text node.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked", "selected"]);
const drawn = new WeakMap();

class Tag {
  constructor(selector, props, children) {
    const [name, ...classes] = selector.split(".");
    this.name = name;
    this.props = { ...props, class: [...classes, props.class].filter(Boolean).join(" ") || null };
    this.children = children;
  }
}

/** As in h("a.tag", { href }, text). An element with another `key` is made anew, and a dialog opens. */
export function h(selector, ...rest) {
  const props = rest[0]?.constructor === Object ? rest.shift() : {};
  return new Tag(selector, props, rest);
}

export function render(parent, content) {
  // What is absent keeps its place as empty text, so that its siblings keep their elements.
  const wanted = [content].flat(Infinity).map((each) => (each === false ? "" : (each ?? "")));
  const nodes = [...parent.childNodes];
  wanted.forEach((each, index) => {
    const old = nodes[index];
    const node = old && fits(old, each) ? old : create(parent, each);
    if (each instanceof Tag) update(node, each);
    else if (node.data !== String(each)) node.data = each;
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
    if (node !== old && node instanceof HTMLDialogElement) node.showModal();
  });
  for (const extra of nodes.slice(wanted.length)) extra.remove();
}

function fits(node, wanted) {
  const old = drawn.get(node);
  return wanted instanceof Tag ? old?.name === wanted.name && old.props.key === wanted.props.key : !old;
}

function create(parent, wanted) {
  if (!(wanted instanceof Tag)) return document.createTextNode("");
  const inSvg = wanted.name === "svg" || parent.namespaceURI === SVG;
  return inSvg ? document.createElementNS(SVG, wanted.name) : document.createElement(wanted.name);
}

function update(element, tag) {
  const old = drawn.get(element);
  if (old === tag) return;
  drawn.set(element, tag);
  render(element, tag.children);
  for (const name of Object.keys({ ...old?.props, ...tag.props })) {
    if (name !== "key" && tag.props[name] !== old?.props[name]) assign(element, name, tag.props[name]);
  }
}

function assign(element, name, value) {
  if (name === "style") {
    // The Content-Security-Policy allows this, and not the attribute.
    element.style.cssText = "";
    Object.assign(element.style, value);
  } else if (name.startsWith("on") || PROPERTIES.has(name)) {
    if (element[name] !== value) element[name] = value ?? "";
  } else if (value == null || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value);
  }
}
