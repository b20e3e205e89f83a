/** `FUZZ_SEED` and `FUZZ_RUNS` select another or a longer run. */
export function getFuzzOptions(
  defaultRunCount: number,
  defaultSeed = 24,
): { seed: number; numRuns: number } {
  return {
    seed: Number(process.env['FUZZ_SEED'] ?? defaultSeed),
    numRuns: Number(process.env['FUZZ_RUNS'] ?? defaultRunCount),
  };
}
