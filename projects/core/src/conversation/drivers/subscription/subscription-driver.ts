import type { Driver } from '../driver-context';
import { applyStreamEvent, endFollowedTurn, reduceSubscriptionAction } from './reduce-subscription';
import { runSubscription } from './run-subscription';
import { selectReply, selectRetryFields, selectStopRequest } from './selectors';

/** For turns that are posted at once, and whose replies arrive on the conversation's one stream. */
export const subscriptionDriver: Driver = {
  turnsOutlastSession: true,
  queuesOnServer: true,
  run: runSubscription,
  reduce: reduceSubscriptionAction,
  applyEvent: applyStreamEvent,
  endTurn: endFollowedTurn,
  selectReply,
  selectSendStatus: () => 'sending',
  selectRetryFields,
  selectStopRequest,
};
