import type { Script } from 'turnstream/testing';

const DAYS = [
  { name: 'Friday', plan: 'Walk through the old town, and watch the sunset from the castle.' },
  { name: 'Saturday', plan: 'Visit the market early, then take the tram to the museums.' },
  { name: 'Sunday', plan: 'Cycle along the river, and have a long lunch before the train.' },
];

/** Replies with JSON in a code fence. "truncated" or "invalid" in the message selects a fault. */
export const itineraryScript: Script = ({ text }) => {
  const city = /\bfor (.+)/.exec(text)?.[1] ?? 'Lisbon';
  const itinerary = {
    title: `Three days in ${city}`,
    summary: `A slow weekend in ${city}, mostly on foot. I am a scripted agent, so it is made up.`,
    days: DAYS,
    budgetEuros: /\binvalid\b/i.test(text) ? -1 : 420,
  };
  const reply = `\`\`\`json\n${JSON.stringify(itinerary, null, 1)}\n\`\`\``;
  const end = /\btruncated\b/i.test(text) ? reply.lastIndexOf(' the tram') : reply.length;
  return reply.slice(0, end).match(/[^]{1,4}/gu) ?? [];
};
