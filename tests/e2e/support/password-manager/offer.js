/* global addEventListener, chrome, document */
// Shows a menu when a field named User gets the focus: a frame in a closed shadow root.
addEventListener('focusin', ({ target }) => {
  if (!target.labels?.[0]?.textContent.includes('User')) return;
  const [host, frame] = ['saved-logins', 'iframe'].map((tag) => document.createElement(tag));
  frame.src = chrome.runtime.getURL('menu.html');
  host.attachShadow({ mode: 'closed' }).append(frame);
  document.body.append(host);
});
