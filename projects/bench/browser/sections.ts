export const END_MARKER = 'The very end.';

export const createSection = (index: number): string => `## Step ${index}

Some **bold** and *slanted* words, \`code\`, and [a link](https://example.com/${index}) in a paragraph that
runs on for long enough to wrap, as an answer's paragraphs do.

- The first point, number ${index}
- The second, with \`more code\`

\`\`\`ts
const total = items.reduce((sum, item) => sum + item.price, ${index});
\`\`\`

| Name | Value |
| --- | --- |
| alpha | ${index} |

`;

export const createMathSection = (index: number): string =>
  createSection(index) +
  String.raw`For $x_{${index}} > 0$ and \(n \ge 1\), the sum is

$$
\sum_{k=1}^{n} \frac{x^k}{k + ${index}} = \sqrt{\alpha^2 + \beta^2}
$$

`;
