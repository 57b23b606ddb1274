import IMask from 'imask';
import Sortable from 'sortablejs';

const items = (...names) => names.map((name) => `<li style="padding: 12px">${name}</li>`).join('');
document.getElementById('app').innerHTML = `<label>Phone <input></label>
  <div style="display: flex; gap: 80px"><ul>${items('Wash', 'Rinse', 'Dry')}</ul><ul>${items('Sow', 'Weed', 'Reap')}</ul></div>`;

const mask = IMask(document.querySelector('input'), { mask: '(000) 000-0000', lazy: false });
mask.unmaskedValue = '1112223333';
document.getElementById('save').onclick = () => report(mask.unmaskedValue);

// The first list uses the browser's own drag and drop; the second follows the pointer.
document.querySelectorAll('ul').forEach((list, at) => {
  Sortable.create(list, { forceFallback: at === 1, onEnd: () => report([...list.children].map((item) => item.textContent)) });
});
