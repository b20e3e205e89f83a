/* A short formula can make Temml use exponential time or unbounded memory. */

/** A recursive macro can double its argument with each expansion. */
const MACRO_DEFINITION =
  /\\(?:[egx]?def|(?:future)?let|(?:re)?newcommand|providecommand)(?![a-zA-Z])/;

/** Temml allocates as many columns as this argument says. */
const LARGE_COLUMN_ARGUMENT = /\\begin\s*\{\s*align(?:ed)?at\*?\s*\}(?!\s*\{\d{1,2}\})/;

/** These commands render their argument more than once, which multiplies when they are nested. */
const DUPLICATING_COMMAND = /\\(?:cancelto|(?:math)?llap|equilibrium)/;
const MAX_DUPLICATING_COMMANDS = 4;

/** Temml pads every row to the length of the longest. */
const MAX_CELLS = 10_000;

export function isWithinLimits(tex: string): boolean {
  // Nested environments interrupt a row, so all separators count as if they were in one.
  const cellCount = tex.split(/\\\\|\\cr/).length * tex.split('&').length;
  return (
    !MACRO_DEFINITION.test(tex) &&
    !LARGE_COLUMN_ARGUMENT.test(tex) &&
    tex.split(DUPLICATING_COMMAND).length - 1 <= MAX_DUPLICATING_COMMANDS &&
    cellCount <= MAX_CELLS
  );
}
