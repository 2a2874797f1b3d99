export const percentile = (numbers, share) =>
  Float64Array.from(numbers).sort()[Math.floor(numbers.length * share)];
export const median = (numbers) => percentile(numbers, 0.5);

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
