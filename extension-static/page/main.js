// The one function that the worker calls. The files of this folder are joined into one scope, this one last.

/** @type {Record<string, (request: any) => unknown>} */
const OPERATIONS = {
  ...{ collect, lineOwners, gripOf, fates, viewFacts, mediaFacts, elementState, extract, drawMarks, clearMarks },
  ...{ locate, framePlacement, hitTest, elementIdAt, guardPress, releaseGuard, revealPoint, scrollerOf, scrollBox },
  ...{ beginWatch, endWatch, noteListeners, probe, nextFrames, tasksDone, readiness, leave },
  ...{ readField, focusField, focusToType, assignValue, pasteText, optionsOf, chooseOptions, submitButtonOf },
  ...{ fileInputs, checkFileInput, setFiles, offerFiles },
  ...{ readStore, writeStore, beginRequest, awaitRequest, abortRequest },
  ...{ keyFacts, structureOf, insertSecret, blank, unblank, moveCursor },
  ...{ players, playback, startMedia, pauseMedia, localTime },
  ...{ beginDemonstration, endDemonstration },
  frameIds: () => select(FRAMES).map(idOf),
  pressFacts: ({ id }) => pressFacts(elementOf(id)),
  spotlight: ({ id }) => void (globalThis.tabclawSpotlight = elementOf(id)),
  focusedFrame: () => (isMatch(focusedElement() ?? document.documentElement, FRAMES) ? OPERATIONS.focusedId({}) : null),
  firstFrames: () => firstFrames,
  focusedId: () => (focusedElement() === document.body ? null : idOf(focusedElement() ?? document.documentElement)),
};

/** What the evidence tools' own script borrows. */
const KIT = {
  ...{ masked, holdsSecret, forgetLabels, select, rootsBelow, shadowOf, childNodesOf, parentNodeOf, lineage },
  ...{ tagOf, attributeOf, boxOf, isDrawn },
};

/** After these answers the worker waits or scrolls, so what it foresaw next would be wasted. @type {Record<string, (ok: any) => unknown>} */
const TURNING_POINTS = {
  hitTest: (hit) => hit.at === undefined,
  probe: (seen) => seen?.frames?.length || seen?.timers?.length || seen?.reading || seen?.scrolled || seen?.animatingMs,
};

/** A line for each answer. @param {[string, unknown][]} queries @returns {Promise<string>} */
async function answerInTurn(queries) {
  const lines = [];
  for (const [operation, request] of queries) {
    const line = String(await answer(operation, JSON.stringify(request)));
    lines.push(line);
    if (!line.startsWith('{"ok"') || TURNING_POINTS[operation]?.(JSON.parse(line).ok)) break;
  }
  return lines.join('\n');
}

/**
 * Answers in JSON text, which crosses the debugger faster than an object does.
 * @param {string} operation
 * @param {any} request JSON text; for `adopt`, an element
 */
async function answer(operation, request) {
  if (operation === 'element') return looseElement(JSON.parse(request));
  if (operation === 'inTurn') return answerInTurn(JSON.parse(request));
  forgetLabels();
  try {
    const value = operation === 'adopt' ? idOf(request) : await OPERATIONS[operation](JSON.parse(request));
    // Rust takes only whole characters, and JSON text escapes exactly the halves.
    return JSON.stringify({ ok: value ?? null }).replace(/(?<!\\)((?:\\\\)*)\\ud[89a-f][\da-f]{2}/g, '$1\ufffd');
  } catch (error) {
    return JSON.stringify({
      error: {
        kind: error instanceof Refusal ? error.kind : 'browser',
        message: error instanceof Refusal ? error.message : String(error),
      },
    });
  }
}

/**
 * A document keeps its first copy of this script, and so its handles, when the debugger lets go and comes back.
 * @param {string} name the channel to the main world
 */
function main(name) {
  const world = /** @type {any} */ (globalThis);
  if (typeof world.tabclaw !== 'function' || world.tabclaw.channel !== name) {
    world.tabclaw = Object.assign(answer, { channel: name, wake, kit: KIT });
  }
  return world.tabclaw.wake(name);
}
