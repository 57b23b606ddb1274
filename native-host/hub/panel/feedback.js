// Notes about the tools: those that agents wrote, and the person's own.

import { post, reader } from './hub.js';
import { facts, make, newestOf, part, report, show, time, wordsOf } from './parts.js';

const readNotes = reader('/feedback-data');

/** @param {any} note */
function draw(note) {
  const about = [note.reporter, note.tool, note.profile, time(note.createdAt)].filter(Boolean).join(' · ');
  const kind = make('span', note.type === 'bug' ? 'pill bad' : 'pill', String(note.type ?? 'file'));
  const header = make('header', '', kind, make('h3', '', String(note.title ?? note.name)), make('small', '', about));
  const { summary, repro, expected, actual, evidence, next, unreadable, name: file } = note;
  return make('article', 'card', header, facts({ summary, repro, expected, actual, evidence, next, unreadable, file }));
}

export async function refresh() {
  const data = await readNotes({ limit: 200 });
  if (!data) return;
  part('note-count').textContent = newestOf(data.notes.length, data.total);
  show(part('notes'), data.notes, draw);
}

part('new-note').addEventListener('submit', async (/** @type {any} */ event) => {
  event.preventDefault();
  event.submitter.disabled = true;
  try {
    await post('/feedback-note', { ...Object.fromEntries(new FormData(event.target)), reporter: 'panel' });
    event.target.reset();
    part('note-outcome').value = '';
    refresh().catch(report);
  } catch (error) {
    part('note-outcome').value = wordsOf(error);
  }
  event.submitter.disabled = false;
});
