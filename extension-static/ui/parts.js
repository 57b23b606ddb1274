// What the popup and the question window share. Whatever an agent or a page wrote goes in as text.

/** @param {string} key @param {...string} parts */
export const say = (key, ...parts) => chrome.i18n.getMessage(key, parts);

/** @param {string} id @returns {any} */
export const part = (id) => document.getElementById(id);

/** @param {string} tag @param {string} className @param {...(string | Node)} content */
export function make(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content);
  return element;
}

/** Fills in each element that names its words. */
export function translate() {
  document.documentElement.lang = say('language');
  for (const element of document.querySelectorAll('[data-words]')) {
    element.textContent = say(element.getAttribute('data-words') ?? '');
  }
}
