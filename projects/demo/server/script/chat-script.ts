import { splitWords, type Script } from 'turnstream/testing';
import { createBookingScript, type ProtocolCapabilities } from './booking-script.ts';
import { MARKDOWN_SAMPLE, MATH_SAMPLE, STORY, createHelpText } from './reply-texts.ts';
import { itineraryScript } from './itinerary-script.ts';
import { weatherScript } from './weather-script.ts';

/** Selects a script by a keyword in the message. Replies with the help text if none matches. */
export function createChatScript(capabilities: ProtocolCapabilities): Script {
  const scriptsByPattern: readonly [RegExp, Script][] = [
    [/^echo\s/i, ({ text }) => splitWords(text.slice('echo '.length))],
    [/\bitinerary\b/i, itineraryScript],
    [/weather|forecast/i, weatherScript],
    [/\b(book|trip|train)\b/i, createBookingScript(capabilities)],
    [/markdown|\bcode\b/i, () => splitWords(MARKDOWN_SAMPLE)],
    [/\b(math|formula|footnote)/i, () => splitWords(MATH_SAMPLE)],
    [/\b(story|long)\b/i, () => splitWords(STORY)],
    [/\b(fail|error)\b/i, failureScript],
  ];
  return (prompt) => {
    const [, script] = scriptsByPattern.find(([pattern]) => pattern.test(prompt.text)) ?? [];
    return script?.(prompt) ?? splitWords(createHelpText(prompt.files));
  };
}

const failureScript: Script = () => [
  ...splitWords('Let me look that up.'),
  {
    type: 'tool',
    name: 'search_archive',
    input: { query: 'anything' },
    error: 'The archive is offline.',
  },
  { type: 'fail', message: 'The scripted agent failed, as you asked it to.' },
];
