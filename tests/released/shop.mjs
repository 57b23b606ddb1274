// The site that the frozen files speak of. It is the browser's proxy, so that its address has no port to change.
import { bodyOf } from '../e2e/support/evidence.mjs';
import { startSite } from '../e2e/support/harness.mjs';

export const HOST = 'shop.localhost';
export const SHOP = `http://${HOST}`;
export const PIN = 'not-a-real-pin';

/** `/hook` is a webhook, which keeps what it gets in `posts` unless `isHookDown`. */
export async function startShop(home) {
  const shop = Object.assign(await startSite(home.scratch), { posts: [], isHookDown: false });
  home.env.TABCLAW_CHROME_ARGS += ` --proxy-server=${shop.origin} --proxy-bypass-list=<-loopback>`;
  const form = `<title>Account</title><label>Town <input id=town></label><label>PIN <input id=pin type=password></label>
    <button onclick="report(town.value + ',' + pin.value); this.after('Saved')">Save</button>`;
  shop.add(form, { path: '/account' });
  shop.add('{"kettles":3}', { path: '/stock', type: 'application/json' });
  shop.routes.set('/favicon.ico', (_, response) => response.writeHead(204).end());
  shop.routes.set('/hook', async (request, response) => {
    if (shop.isHookDown) return response.writeHead(503).end();
    shop.posts.push({ authorization: request.headers.authorization, ...JSON.parse(await bodyOf(request)) });
    response.end();
  });
  shop.setPrice = (price) => shop.add(`<title>Kettle</title><h1>Kettle</h1><p>${price}`, { path: '/kettle' });
  return shop;
}
