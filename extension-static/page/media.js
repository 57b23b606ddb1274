// Video and audio: what they are doing, and starting and stopping them.

const MOST_PLAYERS = 100;
const MEDIA_ERRORS = [
  '',
  'loading was aborted',
  'the network failed',
  'it cannot be decoded',
  'its source is missing or of an unsupported kind',
];

/** @param {number} id */
const mediaOf = (id) => /** @type {HTMLMediaElement} */ (elementOf(id));

/** @param {{ id: number }} request */
function playback({ id }) {
  const media = mediaOf(id);
  const box = boxOf(media);
  return {
    id,
    type: tagOf(media),
    paused: media.paused,
    ended: media.ended,
    currentTime: media.currentTime,
    duration: Number.isFinite(media.duration) ? media.duration : null,
    muted: media.muted,
    volume: media.volume,
    src: media.srcObject ? 'stream' : masked(media.currentSrc.slice(0, 300)),
    mediaError: MEDIA_ERRORS[media.error?.code ?? 0] || null,
    area: isDrawn(media, { visibilityProperty: true }) ? box.width * box.height : 0,
    isBackdrop: media.loop && media.muted && !media.controls,
  };
}

function players() {
  const all = select('video,audio').filter((each) => each instanceof HTMLMediaElement);
  return all.slice(0, MOST_PLAYERS).map((media) => playback({ id: idOf(media) }));
}

/**
 * Gives the name of the browser's refusal, if that comes at once. A slow source is not waited for.
 * @param {{ id: number }} request
 * @returns {Promise<string | null>}
 */
function startMedia({ id }) {
  return Promise.race([mediaOf(id).play(), null]).then(
    () => null,
    (error) => error.name,
  );
}

/** @param {{ id: number }} request */
function pauseMedia({ id }) {
  mediaOf(id).pause();
}
