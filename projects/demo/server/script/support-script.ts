import { concatMap, timer } from 'rxjs';
import { splitWords, type Script } from 'turnstream/testing';
import { ORDERS, type Order } from '../../src/app/shop/orders.ts';

/** Long enough for the waiting indicator to show the elapsed time. */
const WAREHOUSE_DELAY_MS = 8000;

/** Mocks the shop's assistant: it tracks an order, refunds one after approval, or replies slowly. */
export const supportScript: Script = ({ text, results }) => {
  if (/warehouse/i.test(text)) {
    return timer(WAREHOUSE_DELAY_MS).pipe(
      concatMap(() => splitWords('Sorry for the wait. Everything you ordered is in stock.')),
    );
  }
  const order = ORDERS.find((candidate) => isOrderMentioned(text, candidate));
  if (!order) return splitWords('I can **track** or **return** an order. Which one do you mean?');
  const { id: orderId, item, euros, status, delivery } = order;

  if (!/return|refund/i.test(text)) {
    return [
      { type: 'tool', name: 'track_order', input: { orderId }, output: { status, delivery } },
      ...splitWords(`${item}: **${status.toLowerCase()}**. ${delivery}.`),
    ];
  }
  const decision = results.find((result) => result.type === 'approval');
  if (decision) {
    return splitWords(
      decision.approved ? `I have refunded €${euros}.` : 'I have refunded nothing.',
    );
  }
  const input = { orderId, item, amountInEuros: euros, sendReturnLabel: true };
  return [
    ...splitWords('I can refund that in full.'),
    {
      type: 'approval',
      name: 'refund_order',
      title: 'Refund this order?',
      input,
      output: 'Refunded',
    },
  ];
};

function isOrderMentioned(text: string, { id, item }: Order): boolean {
  const keywords = [id, ...(item.match(/\p{L}{4,}/gu) ?? [])];
  return keywords.some((keyword) => text.toLowerCase().includes(keyword.toLowerCase()));
}
