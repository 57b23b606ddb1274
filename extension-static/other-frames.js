// Chrome takes the debugger off a tab that shows another extension's frame, such as a password manager's menu.
// This blanks such frames, and gives them back when the worker says so or goes. Its value is their number.
(async () => {
  /** @param {Document | ShadowRoot} root @returns {HTMLIFrameElement[]} */
  const framesIn = (root) =>
    [...root.querySelectorAll('*')].flatMap((element) => {
      if (element instanceof HTMLIFrameElement) return [element];
      const shadow = element instanceof HTMLElement && chrome.dom.openOrClosedShadowRoot(element);
      return shadow ? framesIn(shadow) : [];
    });
  // A load that was under way can overtake an earlier blanking, so what counts is what the frame shows.
  const frames = framesIn(document).filter((it) => it.src.startsWith('chrome-extension:') && !it.contentDocument?.URL.endsWith('srcdoc'));

  // Attaching again gives the page the focus anew, which would bring the menu back.
  const [focused, refocus] = [document.activeElement, new AbortController()];
  /** @param {Event} event */
  function swallow(event) {
    if (event.target === focused) event.stopImmediatePropagation();
    if (event.type === 'focusin') refocus.abort();
  }
  for (const type of ['focus', 'focusin']) addEventListener(type, swallow, { capture: true, signal: refocus.signal });

  function giveBack() {
    void chrome.runtime?.lastError;
    refocus.abort();
    frames.forEach((frame) => frame.removeAttribute('srcdoc'));
    if (!chrome.runtime?.id) return;
    chrome.runtime.onMessage.removeListener(giveBack);
    port.disconnect();
  }
  const port = chrome.runtime.connect();
  port.onDisconnect.addListener(giveBack);
  chrome.runtime.onMessage.addListener(giveBack);

  /** `srcdoc` takes the place of `src`, and the element stays where its owner put it. @param {HTMLIFrameElement} frame */
  const blank = (frame) =>
    new Promise((done) => {
      frame.addEventListener('load', () => frame.contentDocument && done(null), { signal: AbortSignal.timeout(1000) });
      setTimeout(done, 500);
      frame.setAttribute('srcdoc', '');
    });
  return (await Promise.all(frames.map(blank))).length;
})();
