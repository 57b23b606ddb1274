// A chat, in which each message gets a reply a little later.
import { field, icon, label, list, page, row } from '../ui/views.mjs';

function main({ state, system }) {
  const showLatest = () => (system.front.scroll.messages = Infinity);
  const send = () => {
    if (!state.draft) return;
    state.sent.push(state.draft);
    state.messages.push(state.draft);
    state.pending.push({ text: state.reply, dumps: state.replyAfterDumps });
    state.draft = '';
  };
  if (state.messages.length !== system.front.messagesShown) showLatest();
  system.front.messagesShown = state.messages.length;
  const bubble = (text) => row({ h: 130 }, label(text, { id: 'message_text' }));
  return page(
    { title: 'Sam' },
    list('messages', state.messages.map(bubble)),
    row(
      { id: 'composer' },
      field(state, 'draft', { id: 'draft', hint: 'Message', multiline: true }),
      icon('Send', send, { id: 'send' }),
    ),
  );
}

export const chat = {
  key: 'chat',
  package: 'com.example.chat',
  label: 'Chat',
  main: '.MainActivity',
  state: () => ({
    draft: '',
    sent: [],
    messages: ['Are you coming tonight?'],
    pending: [],
    reply: 'Got it, see you at the station at eight.',
    replyAfterDumps: 2,
  }),
  screens: { '.MainActivity': main },
  // Counted in dumps, not time, so that no test depends on the clock.
  afterDump(state) {
    for (const reply of state.pending) if (--reply.dumps <= 0) state.messages.push(reply.text);
    state.pending = state.pending.filter(({ dumps }) => dumps > 0);
  },
};
