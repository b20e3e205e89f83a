export function createHelpText(fileNames: readonly string[]): string {
  const acknowledgement = fileNames.length
    ? `I received ${fileNames.map((name) => `\`${name}\``).join(', ')}. `
    : '';
  return `${acknowledgement}I am a **scripted agent**, with no model behind me. These are the things I know:

- **Weather in Paris** shows reasoning, a tool call and a table.
- **Book a trip** asks you a question, and then for an approval.
- **Markdown** shows what the components can render.
- **Math** shows formulas and footnotes.
- **Tell a story** takes long enough to stop it, reload, or break the connection.
- **Fail** shows what an error looks like.
- **Echo**, followed by any Markdown, streams it back.`;
}

export const MARKDOWN_SAMPLE = `## Streaming Markdown

This scripted reply is rendered as it arrives. **Bold**, *italic*, \`code\` and [links](https://example.com) never flash as raw syntax.

\`\`\`ts
// A whole chat, on any protocol
@Component({
  imports: [TsChat],
  template: '<ts-chat [chat]="chat" />',
})
export class SupportPage {
  readonly chat = injectConversation({ id: 'ticket-42' });
}
\`\`\`

- [x] Finished blocks are not rendered again, so you can select this now
- [x] HTML such as <script>alert(1)</script> stays text
- [ ] ![A remote picture](https://example.com/pixel.png) loads only if you allow its host

> كل فقرة تأخذ اتجاهها من نصها.`;

export const MATH_SAMPLE = String.raw`## Bayes' theorem

For events $A$ and $B$ with $P(B) > 0$, the theorem[^bayes] states:

$$
P(A \mid B) = \frac{P(B \mid A)\,P(A)}{\sum_{i=1}^{n} P(B \mid A_i)\,P(A_i)}
$$

| Term | Name |
| --- | --- |
| $P(A)$ | prior |
| $P(A|B)$ | posterior |

With a Gaussian prior[^gauss], the normalizing constant follows from

\[
\int_{-\infty}^{\infty} e^{-x^2}\,dx
=
\sqrt{\pi}
\]

Prices such as $5 to $10 stay text.

[^bayes]: Published in 1763, after the death of Thomas Bayes.
[^gauss]: That is, \(\theta \sim \mathcal{N}(\mu, \sigma^2)\).`;

export const STORY = `## The night signal

This is a scripted story, and long on purpose. Stop it, reload the page, or break the connection while it runs.

The keeper of the last telegraph station on the coast had one rule: number every line. Her colleagues thought it a waste of ink, since a message either arrived or it did not.

Then came the winter of the storms. The wire went down eleven times in one night, always in the middle of the same long dispatch about a ship that was looking for the harbour.

Up and down the coast, the other stations asked for the whole dispatch again after each break. They got the opening so often that they knew it by heart, and they never once heard the end.

The keeper waited a moment, a little longer each time, and then tapped out four words: *continue after line forty*. And the sender did.

Once, the wire did not break, but merely fell silent. She counted to herself, decided that no healthy line is ever that quiet, and called again.

By dawn she had the whole dispatch on her desk, with no line missing and none written twice. She lit the second lamp, as it asked, and the ship came in on the morning tide.

Ever since, they number their lines on that coast. **The end.**`;
