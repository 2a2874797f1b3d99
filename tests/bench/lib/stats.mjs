export const median = (numbers) => [...numbers].sort((a, b) => a - b)[numbers.length >> 1];

/** The median time of `task`, in milliseconds. */
export async function timed(runs, task) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const began = performance.now();
    await task(run);
    times.push(performance.now() - began);
  }
  return median(times);
}
