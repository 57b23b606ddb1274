// Serves the replicas: a shop built like JD, a cinema built like Maoyan, and in other/ the same errands built differently.
import { fileURLToPath } from 'node:url';
import { startSite } from '../e2e/support/harness.mjs';

const PAGES = [
  [/^\/cinemas\b/, '/cinema/cinemas.html'],
  [/^\/cinema\/\d+/, '/cinema/shows.html'],
  [/^\/xseats\/\d+/, '/cinema/seats.html'],
];

export async function startReplicas() {
  const site = await startSite(fileURLToPath(new URL('.', import.meta.url)));
  site.server.prependListener('request', (request) => {
    request.url = PAGES.find(([path]) => path.test(request.url))?.[1] ?? request.url;
  });
  return site;
}
