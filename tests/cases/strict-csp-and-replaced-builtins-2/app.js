const form = document.getElementById('order'), out = document.getElementById('out');
form.addEventListener('submit', e => {
  e.preventDefault();
  report(form.tagName.value + ':' + form.children.value);
  out.textContent = 'Reserved for you';
});
addEventListener('securitypolicyviolation', e => report('wrong-violation:' + e.violatedDirective));

// A monitoring script that wraps or removes what it pleases.
Element.prototype.getBoundingClientRect = () => ({ x: 0, y: 0, left: 0, top: 0, width: 0, height: 0 });
Document.prototype.elementFromPoint = () => null;
HTMLElement.prototype.focus = HTMLElement.prototype.click = () => {};
window.getComputedStyle = window.requestAnimationFrame = window.MutationObserver = window.Promise = window.WeakMap = undefined;
JSON.stringify = () => '{}';
Object.prototype.extend = function () {};
Object.freeze(Array.prototype);
