export const median = (list) => list.toSorted((a, b) => a - b)[list.length >> 1];

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The median time of `work`, to a tenth of a millisecond. */
export async function medianMs(work, runs = 9) {
  const times = [];
  while (times.length < runs) times.push(await timed(work));
  return Math.round(median(times) * 10) / 10;
}
