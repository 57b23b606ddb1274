/** @type {(id: string) => any} */
const part = (id) => document.getElementById(id);

/** @type {(tag: string, textContent: string) => HTMLElement} */
const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

/** @param {string} shown */
function showOnly(shown) {
  for (const id of ['shelf', 'order', 'basket']) part(id).hidden = id !== shown;
}

async function search() {
  /** @type {string[]} */
  const teas = await (await fetch('teas')).json();
  const matches = teas.filter((tea) => tea.toLowerCase().includes(part('search').value.toLowerCase()));
  part('results').replaceChildren(...matches.map(offer));
}

/** @param {string} tea */
function offer(tea) {
  const button = make('button', `Choose ${tea}`);
  button.onclick = () => {
    part('tea').textContent = tea;
    showOnly('order');
  };
  return button;
}

/** @param {MouseEvent} click */
async function addToBasket(click) {
  const [tea, answers] = [part('tea').textContent, Object.fromEntries(new FormData(part('order')))];
  await fetch('basket', { method: 'POST', body: JSON.stringify({ tea, ...answers, trusted: click.isTrusted }) });
  part('line').replaceChildren(...[tea, answers.tin, answers.to].map((text) => make('td', text)));
  showOnly('basket');
}

let debounce = 0;
part('search').oninput = () => {
  clearTimeout(debounce);
  debounce = setTimeout(search, 150);
};
part('order').oninput = () => (part('add').disabled = !part('order').checkValidity());
part('add').onclick = addToBasket;
part('pay').onclick = async () => {
  await fetch('basket', { method: 'POST', body: '"paid"' });
  part('pay').replaceWith(make('p', 'Thank you'));
};
