// One request: its bodies, messages, headers and timing.

import { download, picture, reader } from './hub.js';
import { button, duration, facts, make, markChosen, newestOf, part, report, show, time, wordsOf } from './parts.js';

const readRequest = reader('/panel-data/request');
const pane = part('detail');
let id = '';

export const shown = () => id;

/** @param {{ status?: number, failed?: boolean }} row */
export function statusOf({ status, failed }) {
  const tone = failed || (status ?? 0) >= 400 ? 'bad' : status && status < 300 ? 'good' : '';
  return make('span', `pill ${tone}`, String(status ?? (failed ? 'failed' : '…')));
}

/** @param {any} place */
const placeOf = ({ functionName, url, line }) => [functionName, url && `${url}:${line ?? 1}`].filter(Boolean).join(' ');

/** @param {any} row */
function drawBody(row) {
  const isPicture = row.bodyState === 'binary' && row.mimeType?.startsWith('image/');
  return [
    row.bodyText != null && make('pre', '', row.bodyText),
    isPicture ? picture(row.bodyPath, 'The body') : row.bodyLack && make('p', 'faint', `Not shown: ${row.bodyLack}.`),
    row.bodyTruncated && make('p', 'faint', 'This is its start.'),
    row.bodyPath && button('plain', () => download(row.bodyPath).catch(report), 'Save the body'),
  ];
}

/** @param {any} message */
function drawMessage({ timestamp, direction, eventName, binary, error, payload }) {
  const about = [time(timestamp), direction, eventName, binary && 'binary', error].filter(Boolean).join(' · ');
  return make('div', '', make('small', '', about), make('pre', '', payload));
}

/** @param {any} data */
function draw({ detail: row, messages, messageCount, trouble }) {
  const close = button('plain', reset, 'Close');
  if (trouble) return make('div', '', make('header', '', make('h3', '', id), close), make('p', 'bad', trouble));
  const initiator = row.initiator ?? {};
  const general = facts({
    Address: row.url,
    Began: `${time(row.timestamp)}, as ${row.requestId}`,
    Failure: [row.failReason, row.corsError, row.blockedReason].filter(Boolean).join(', '),
    Redirects: row.redirectChain?.map((/** @type {any} */ hop) => `${hop.status} ${hop.url}`).join('\n'),
    Initiator: (initiator.stack ?? [initiator]).map(placeOf).join('\n') || row.initiatorType,
  });
  const phases = Object.entries(row.phases).map(([name, ms]) => [name, duration(ms)]);
  const sections = {
    Response: drawBody(row),
    Payload: [row.postData && make('pre', '', row.postData), row.postDataLack && make('p', 'faint', row.postDataLack)],
    [`Messages, ${newestOf(messages.length, messageCount)}`]: messages.map(drawMessage),
    'Request headers': [row.requestHeaders && facts(row.requestHeaders)],
    'Response headers': [row.responseHeaders && facts(row.responseHeaders)],
    Timing: [row.durationMs != null && facts({ ...Object.fromEntries(phases), total: duration(row.durationMs) })],
  };
  const filled = Object.entries(sections).filter(([, content]) => content.some(Boolean));
  const title = make('h3', 'clipped', `${row.method} ${URL.parse(row.url)?.pathname ?? row.url}`);
  const parts = filled.flatMap(([heading, content]) => [make('h4', '', heading), ...content]);
  return make('div', '', make('header', '', statusOf(row), title, close), general, ...parts);
}

/** @param {string} requestId */
export function open(requestId) {
  id = requestId;
  markChosen(part('requests'), id);
  pane.scrollTop = 0;
  pane.hidden ||= !id;
  refresh();
}

export function reset() {
  open('');
}

export async function refresh() {
  const asked = id;
  // The capture may have been cleared.
  const data = asked && (await readRequest({ id }).catch((error) => ({ trouble: wordsOf(error) })));
  if (!data || asked !== id) return;
  show(pane, [data], draw);
  pane.hidden = false;
}
