import { splitWords, type Script, type Step } from 'turnstream/testing';

/** The types of user input that a protocol's server can request. */
export interface ProtocolCapabilities {
  readonly hasQuestions?: boolean;
  readonly hasApprovals?: boolean;
}

const DESTINATION_QUESTION: Step = {
  type: 'question',
  title: 'Where are you going?',
  fields: [
    {
      name: 'city',
      label: 'Destination',
      type: 'choice',
      required: true,
      options: ['Porto', 'Madrid', 'Seville'].map((city) => ({ value: city, label: city })),
    },
    { name: 'traveller', label: 'Name on the ticket', type: 'text', required: true },
    { name: 'window', label: 'Window seat', type: 'boolean' },
  ],
};

/** Sends a question, an approval request and an artifact, in one round trip each. */
export function createBookingScript({ hasQuestions, hasApprovals }: ProtocolCapabilities): Script {
  return ({ results }) => {
    if (!hasApprovals) {
      return splitWords(
        'A booking needs your approval, and a server on this protocol cannot ask for one. Try **Runtime events**, **AG-UI**, **AI SDK**, **OpenAI Responses** or **LangGraph**.',
      );
    }
    const answer = results.find((result) => result.type === 'question')?.answer;
    if (hasQuestions && !answer) {
      return [...splitWords('Gladly. I need a few details first.\n\n'), DESTINATION_QUESTION];
    }

    const trip = { city: 'Porto', traveller: 'Guest', window: false, ...answer };
    const decision = results.find((result) => result.type === 'approval');
    if (!decision) {
      const title = `Book the 09:39 to ${trip.city} for €34?`;
      return [
        ...splitWords(`There is a morning train to **${trip.city}**.\n\n`),
        {
          type: 'approval',
          name: 'book_ticket',
          title,
          input: trip,
          output: { booking: 'TS-2041' },
        },
      ];
    }
    if (!decision.approved) return splitWords('Understood. Nothing was booked.');

    const content = `**${trip.traveller}** to **${trip.city}**, 09:39, seat ${trip.window ? '41 (window)' : '42'}`;
    return [
      ...splitWords('Booked, as `TS-2041`. I am a scripted agent, so no train will wait for you.'),
      { type: 'artifact', title: 'Ticket TS-2041', mediaType: 'text/markdown', content },
    ];
  };
}
