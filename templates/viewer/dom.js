// DOM construction. Strings are inserted only as text nodes, so a label cannot inject markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** Resolves when the browser has parsed the whole document. */
const documentParsed = new Promise((resolve) => {
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", resolve);
  else resolve();
});

/** Set `attributes` on `element` and return it. A function is an event listener; null and false are skipped. */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  return element;
}

/** Append `children` to `element` and return it. Arrays are flattened; falsy children other than 0 are skipped. */
function appendChildren(element, children) {
  const presentChildren = children.flat(2).filter((child) => child || child === 0);
  element.append(...presentChildren.map((child) => (typeof child === "string" ? isolateLabels(child) : child)));
  return element;
}

/** Replace the content of `element` with `children`. */
function setChildren(element, ...children) {
  element.replaceChildren();
  appendChildren(element, children);
}

/** Create an HTML element. See `setAttributes` and `appendChildren` for `attributes` and `children`. */
function createHtml(tagName, attributes = {}, ...children) {
  return appendChildren(setAttributes(document.createElement(tagName), attributes), children);
}

/** Create an SVG element. See `setAttributes` and `appendChildren` for `attributes` and `children`. */
function createSvg(tagName, attributes = {}, ...children) {
  return appendChildren(setAttributes(document.createElementNS(SVG_NAMESPACE, tagName), attributes), children);
}

/** Create a button with the text `label`. */
function createButton(label, onClick, attributes = {}) {
  return createHtml("button", { type: "button", click: onClick, ...attributes }, label);
}

/** Create a button with the text `label`, styled as a link. */
function createLinkButton(label, onClick) {
  return createButton(label, onClick, { class: "treeviz-link-button" });
}

/** Create a paragraph of secondary `text`. */
function createMutedParagraph(text) {
  return createHtml("p", { class: "treeviz-muted" }, text);
}

/** Create a collapsible panel, initially open if `isOpen`. */
function createPanel(heading, isOpen, ...children) {
  return createHtml("details", { open: isOpen && "" }, createHtml("summary", {}, heading), children);
}

/**
 * Create a table.
 * @param {Array<string | HTMLTableCellElement>} headers
 * @param {Array<{cells: Array, isHighlighted?: boolean, isSelected?: boolean}>} rows
 */
function createTable(headers, rows) {
  const headerCells = headers.map((header) => {
    return typeof header === "string" ? createHtml("th", { scope: "col" }, header) : header;
  });
  const bodyRows = rows.map(({ cells, isHighlighted, isSelected }) => {
    // A narrow table shows each cell below the others, after its column's name.
    const getName = (index) => headerCells[index].dataset.name ?? headerCells[index].textContent;
    const cellElements = cells.map((cell, index) => createHtml("td", { "data-name": getName(index) }, cell));
    const attributes = { class: isHighlighted && "treeviz-highlighted", "aria-current": Boolean(isSelected) };
    return createHtml("tr", attributes, cellElements);
  });
  const tableHead = createHtml("thead", {}, createHtml("tr", {}, headerCells));
  return createHtml("table", {}, tableHead, createHtml("tbody", {}, bodyRows));
}
