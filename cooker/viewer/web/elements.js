// Reaching and filling the page's elements. Names come from users, and are only ever set as text.

export const element = (id) => document.getElementById(id);
export const count = (value) => value.toLocaleString("en-US");

/** `children` are elements and texts. */
export function made(tag, properties, ...children) {
  const one = Object.assign(document.createElement(tag), properties);
  one.append(...children);
  return one;
}

/** A text that is set again would lose its selection, and be read out again. */
export function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** The element is hidden while there is no text. */
export function showText(id, text) {
  setText(id, text || "");
  element(id).hidden = !text;
}
