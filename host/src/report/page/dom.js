// Builds elements. Strings only ever become text nodes, so no name can be read as markup.

const builder = (create) => (tag, attributes = {}, ...children) => {
  const element = create(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
};

export const html = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS(d3.namespaces.svg, tag));

const withCode = (text) => text.split(/`((?:--|metewand |\w+ = )[^`]*)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));

export const notes = (sentences) =>
  sentences.length > 0 && html("ul", { class: "notes" }, sentences.map((text) => html("li", {}, withCode(text))));

export const nothing = (sentence) => html("p", { class: "nothing" }, sentence);

export const facts = (pairs) =>
  html("dl", {}, pairs
    .filter(([, value]) => value != null && value.length !== 0)
    .map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
