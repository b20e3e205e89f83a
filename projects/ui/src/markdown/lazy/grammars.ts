import type { LanguageFn } from 'highlight.js';

export interface Grammar {
  /** The name by which highlight.js and other grammars refer to it. */
  readonly name: string;
  readonly load: () => Promise<{ default: LanguageFn }>;
}

// Bundlers split only an `import()` whose argument is a literal.
const LOADERS = {
  bash: () => import('highlight.js/lib/languages/bash'),
  c: () => import('highlight.js/lib/languages/c'),
  cpp: () => import('highlight.js/lib/languages/cpp'),
  csharp: () => import('highlight.js/lib/languages/csharp'),
  css: () => import('highlight.js/lib/languages/css'),
  dart: () => import('highlight.js/lib/languages/dart'),
  diff: () => import('highlight.js/lib/languages/diff'),
  dockerfile: () => import('highlight.js/lib/languages/dockerfile'),
  elixir: () => import('highlight.js/lib/languages/elixir'),
  go: () => import('highlight.js/lib/languages/go'),
  graphql: () => import('highlight.js/lib/languages/graphql'),
  haskell: () => import('highlight.js/lib/languages/haskell'),
  http: () => import('highlight.js/lib/languages/http'),
  ini: () => import('highlight.js/lib/languages/ini').then(anchorIniKeys),
  java: () => import('highlight.js/lib/languages/java'),
  javascript: () => import('highlight.js/lib/languages/javascript'),
  json: () => import('highlight.js/lib/languages/json'),
  julia: () => import('highlight.js/lib/languages/julia'),
  kotlin: () => import('highlight.js/lib/languages/kotlin'),
  latex: () => import('highlight.js/lib/languages/latex'),
  less: () => import('highlight.js/lib/languages/less'),
  lua: () => import('highlight.js/lib/languages/lua'),
  makefile: () => import('highlight.js/lib/languages/makefile'),
  markdown: () => import('highlight.js/lib/languages/markdown'),
  matlab: () => import('highlight.js/lib/languages/matlab'),
  nginx: () => import('highlight.js/lib/languages/nginx'),
  objectivec: () => import('highlight.js/lib/languages/objectivec'),
  perl: () => import('highlight.js/lib/languages/perl'),
  php: () => import('highlight.js/lib/languages/php'),
  powershell: () => import('highlight.js/lib/languages/powershell'),
  protobuf: () => import('highlight.js/lib/languages/protobuf'),
  python: () => import('highlight.js/lib/languages/python'),
  r: () => import('highlight.js/lib/languages/r'),
  ruby: () => import('highlight.js/lib/languages/ruby'),
  rust: () => import('highlight.js/lib/languages/rust'),
  scala: () => import('highlight.js/lib/languages/scala'),
  scss: () => import('highlight.js/lib/languages/scss'),
  shell: () => import('highlight.js/lib/languages/shell'),
  sql: () => import('highlight.js/lib/languages/sql'),
  swift: () => import('highlight.js/lib/languages/swift'),
  typescript: () => import('highlight.js/lib/languages/typescript'),
  xml: () => import('highlight.js/lib/languages/xml'),
  yaml: () => import('highlight.js/lib/languages/yaml'),
};

type GrammarName = keyof typeof LOADERS;

const ALIASES: Partial<Record<GrammarName, readonly string[]>> = {
  // The grammar named `shell` is for a terminal session, and highlights only lines with a prompt.
  bash: ['sh', 'shell', 'zsh'],
  c: ['h'],
  cpp: ['c++', 'cc', 'hpp'],
  csharp: ['c#', 'cs'],
  diff: ['patch'],
  dockerfile: ['docker'],
  go: ['golang'],
  graphql: ['gql'],
  ini: ['toml', 'env'],
  javascript: ['js', 'jsx', 'mjs', 'cjs'],
  json: ['jsonc', 'json5', 'jsonl'],
  kotlin: ['kt'],
  latex: ['tex'],
  makefile: ['make'],
  markdown: ['md'],
  objectivec: ['objc', 'objective-c'],
  powershell: ['ps1', 'pwsh'],
  protobuf: ['proto'],
  python: ['py', 'python3'],
  ruby: ['rb'],
  rust: ['rs'],
  shell: ['console'],
  sql: ['mysql', 'postgres', 'postgresql', 'sqlite'],
  typescript: ['ts', 'tsx'],
  xml: ['html', 'svg', 'vue', 'svelte'],
  yaml: ['yml'],
};

/** The grammars that a grammar delegates to, such as for `<script>` in HTML. */
const EMBEDDED_GRAMMARS: Partial<Record<GrammarName, readonly GrammarName[]>> = {
  dockerfile: ['bash'],
  shell: ['bash'],
  xml: ['css', 'javascript'],
};

/**
 * Matches a key only from the start of a line to its `=`. The grammar's own pattern is tried at
 * every character and can span lines, which takes seconds for 30 kB of dotted names or quotes.
 */
function anchorIniKeys(module: { default: LanguageFn }): { default: LanguageFn } {
  return {
    default(engine) {
      const language = module.default(engine);
      const keyMode = language.contains.find(({ starts }) => starts);
      if (keyMode) keyMode.begin = /^[ \t]*[^\s#;=[][^=\n]*(?==)/;
      return language;
    },
  };
}

/** Returns the grammar for a fence's `language`, followed by those that it embeds. */
export function findGrammars(language: string): Grammar[] {
  // Models add a file name or options: `ts:src/a.ts`, `js{1,3}`, `{r}`.
  const key = /[\w+#-]+/.exec(language.toLowerCase())?.[0] ?? '';
  const names = Object.keys(LOADERS) as GrammarName[];
  const match =
    names.find((name) => ALIASES[name]?.includes(key)) ?? names.find((name) => name === key);
  const required = match ? [match, ...(EMBEDDED_GRAMMARS[match] ?? [])] : [];
  return required.map((name) => ({ name, load: LOADERS[name] }));
}
