/* Fails if `<ts-chat>` adds too much to a blank Angular app, or bundles an optional component. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { runCommand } from './run.ts';

const APP_DIRECTORY = join(import.meta.dirname, 'size-app');
const LIMIT_KB = 160;
const OPTIONAL_SELECTORS = ['ts-chat-popup', 'ts-conversation-list', 'ts-feedback'];

/** Builds the app for production, and returns the scripts that its page loads at once. */
function buildInitialScripts(configuration: string): string[] {
  runCommand('ng', ['build', '-c', configuration], { cwd: APP_DIRECTORY, stdio: 'pipe' });
  const readOutput = (path: string): string =>
    readFileSync(join(APP_DIRECTORY, 'dist', path), 'utf8');
  return (readOutput('index.html').match(/[\w-]+\.js(?=")/g) ?? []).map(readOutput);
}

function getGzippedKb(scripts: readonly string[]): number {
  return scripts.reduce((total, script) => total + gzipSync(script, { level: 9 }).length, 0) / 1000;
}

const blankKb = getGzippedKb(buildInitialScripts('blank'));
const chatScripts = buildInitialScripts('chat');
const addedKb = getGzippedKb(chatScripts) - blankKb;
console.log(
  `<ts-chat>, its store and ndjson add ${addedKb.toFixed(1)} kB to a blank app's ${blankKb.toFixed(1)} kB, limit ${LIMIT_KB}`,
);

const isBundled = (selector: string): boolean =>
  chatScripts.some((script) => script.includes(selector));
const errors = OPTIONAL_SELECTORS.filter(isBundled).map(
  (selector) => `<${selector}> must not be in the initial scripts.`,
);
if (!isBundled('ts-composer')) errors.push('The initial scripts do not contain <ts-composer>.');
for (const error of errors) console.log(`  ${error}`);
if (addedKb > LIMIT_KB || errors.length) process.exitCode = 1;
