import { splitWords, type Script, type Step } from 'turnstream/testing';

const FORECAST = [
  { day: 'Friday', sky: '☀️ Clear', high: 24, rain: 0 },
  { day: 'Saturday', sky: '⛅ Some cloud', high: 22, rain: 10 },
  { day: 'Sunday', sky: '🌧️ Showers', high: 18, rain: 70 },
];

/** Replies with reasoning, a server-side tool call, a table and a source. */
export const weatherScript: Script = ({ text }) => {
  const city = /\b(?:in|for) (\p{Lu}[\p{L}-]*(?: \p{Lu}[\p{L}-]*)*)/u.exec(text)?.[1] ?? 'Lisbon';
  const rows = FORECAST.map(
    ({ day, sky, high, rain }) => `| ${day} | ${sky} | ${high} °C | ${rain} % |`,
  );
  return [
    ...splitWords(
      `This needs a forecast for ${city}. I will call the weather tool, and compare the days.`,
    ).map((delta): Step => ({ type: 'reasoning', delta })),
    {
      type: 'tool',
      name: 'get_forecast',
      input: { city, days: FORECAST.length },
      output: FORECAST,
    },
    ...splitWords(`**${city}** starts the weekend warm and dry, and turns wet on Sunday.

| Day | Sky | High | Rain |
| --- | --- | ---: | ---: |
${rows.join('\n')}

Go outside on Friday. I am a *scripted* agent, so these figures are made up.`),
    { type: 'source', title: 'Scripted forecast', url: 'https://example.com/forecast' },
  ];
};
