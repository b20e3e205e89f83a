/* Checks that each relative link in the docs names an existing file, and heading if any. */
import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const readProse = (page: string): string =>
  readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

/** Returns the anchors that GitHub generates for a page's headings. */
function getAnchors(page: string): string[] {
  return Array.from(readProse(page).matchAll(/^#+ (.*)/gm), ([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

const errors = globSync(['*.md', 'docs/*.md']).flatMap((page) =>
  Array.from(readProse(page).matchAll(/\]\(([^:#)]*)(?:#([^)]*))?\)/g))
    .filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(target) || (anchor && !getAnchors(target).includes(anchor));
    })
    .map(([link]) => `${page}: the link target ${link.slice(1)} does not exist.`),
);

console.log(errors.join('\n') || 'Every link has a target.');
if (errors.length) process.exitCode = 1;
