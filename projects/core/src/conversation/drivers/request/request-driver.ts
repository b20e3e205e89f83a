import type { Driver } from '../driver-context';
import { applyResponseEvent, endRequestTurn, reduceRequestAction } from './reduce-request';
import { runJobs } from './run-jobs';
import { selectRetryFields, selectStopRequest } from './selectors';

/** For turns whose reply is the response to their request. They run one at a time. */
export const requestDriver: Driver = {
  run: runJobs,
  reduce: reduceRequestAction,
  applyEvent: applyResponseEvent,
  endTurn: endRequestTurn,
  selectReply: ({ draft }, messageId) => draft.replyTo(messageId),
  selectSendStatus: ({ draft }) =>
    draft.pendingTurns.length || draft.hasRemoteTurns || draft.reply ? 'queued' : 'sending',
  selectRetryFields,
  selectStopRequest,
};
