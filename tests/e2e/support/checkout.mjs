// A shop of three pages, and an agent's way through its checkout. Its markup can be changed under a recorded flow.
import assert from 'node:assert/strict';

export const PRODUCTS = ['Teapot', 'Kettle', 'Toaster'];

/** What the site hears from one whole checkout. It never hears PAID. */
export const heard = (name = 'Ada Lovelace') => ['added Kettle', `${name}|ada@example.com|12 Crescent Road|Norway|express|on`];

/** Serves the shop, and gives its address. Another `look` has other classes, ids, nesting and order. */
export function openShop(site, { look = 0, products = PRODUCTS, next = '<button>Continue</button>' } = {}) {
  let count = 0;
  const marks = () => `class="c${look}-${++count}" id="e${look * 100 + count}"`;
  const ordered = (parts) => [...parts.slice(look % parts.length), ...parts.slice(0, look % parts.length)].join('\n');
  const card = (name) => {
    const add = `<button ${marks()} onclick="report('added ${name}')">Add to cart</button>`;
    return look
      ? `<div class="tile${look}"><div><h3>${name}</h3></div><div><p>In stock</p><p>$19</p>${add}</div></div>`
      : `<li class=product><h3>${name}</h3><p>In stock</p><p>$19</p>${add}</li>`;
  };
  const field = (label, name) => `<div ${marks()}><label>${label} <input ${marks()} name=${name}></label></div>`;
  const fields = [
    field('Full name', 'who'),
    field('Email', 'mail'),
    field('Street', 'street'),
    `<div><label>Country <select ${marks()} name=country>${ordered(['<option>Chile', '<option>Kenya'])}<option>Norway</select></label></div>`,
    `<fieldset><legend>Delivery</legend>${ordered(
      ['Standard', 'Express'].map((it) => `<label><input ${marks()} type=radio name=speed value=${it.toLowerCase()}> ${it}</label>`),
    )}</fieldset>`,
    `<label><input ${marks()} type=checkbox name=gift> Gift wrap</label>`,
  ];
  site.add(
    `<title>Review</title><h1>Review</h1><p>Total: $19</p><button ${marks()} onclick="report('PAID')">Place order</button><script>
    const sent = new URLSearchParams(location.search);
    report(['who', 'mail', 'street', 'country', 'speed', 'gift'].map((name) => sent.get(name)).join('|'))</script>`,
    { path: '/review' },
  );
  site.add(`<title>Checkout</title><h1>Checkout</h1><form action=/review>${ordered(fields)}${next}</form>`, { path: '/checkout' });
  const parts = [`<a ${marks()} href=/checkout>Go to checkout</a>`, `<ul>${ordered(products.map(card))}</ul>`];
  return site.add(`<title>Shop</title><h1>Shop</h1>${ordered(parts)}`, { path: '/shop' });
}

/** Ten steps after the address, of which the gate holds the last. */
export async function checkOut(agent, url) {
  await agent.call('chrome_navigate', { url });
  await agent.call('chrome_batch_actions', { actions: [{ type: 'click', selector: 'li:nth-child(2) button' }] });
  await agent.click('Go to checkout');
  await agent.fill('Full name', 'Ada Lovelace');
  await agent.fill('Email', 'ada@example.com');
  await agent.fill('Street', '12 Crescent Road');
  await agent.fill('Country', 'Norway');
  await agent.click('Express');
  await agent.click('Gift wrap');
  await agent.click('Continue');
  assert.match(await agent.refusal('chrome_interact_index', { index: await agent.index('Place order') }), /approv/i);
  await agent.site.expect(...heard());
}
