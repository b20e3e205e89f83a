export function printRow(...cells: readonly (string | number)[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}

export function printHeader(title: string, ...columns: readonly string[]): void {
  console.log(`\n## ${title}\n`);
  printRow(...columns);
  printRow(...columns.map(() => '---'));
}

export const formatMs = (durationMs: number): string =>
  durationMs.toFixed(durationMs < 100 ? 1 : 0);
export const formatRatio = (ratio: number): string => `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`;
