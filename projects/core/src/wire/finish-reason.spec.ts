import { classifyFinishReason } from './finish-reason';

it.each([
  ['stop', 'stop STOP eos eos_token end_turn stop_sequence COMPLETE end'],
  ['tool-calls', 'tool_calls tool-calls tool_use function_call TOOL_CALL'],
  ['length', 'length MAX_TOKENS model_length max_output_tokens model_context_window_exceeded'],
  ['content-filter', 'content_filter content-filter SAFETY RECITATION refusal sensitive BLOCKLIST'],
  ['error', 'error network_error abort cancelled timeout insufficient_system_resource interrupted'],
  ['error', 'MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL engine_overloaded rate_limit incomplete'],
  ['error', 'connection_refused content_filter_error token_rate_limit length_timeout disconnected'],
  ['error', 'stream_closed upstream_reset out_of_memory OOM shutdown preempted throttled expired'],
  ['error', 'not_finished unfinished broken_pipe stream_lost stalled over_capacity server_busy'],
  ['stop', 'FINISH_REASON_STOP REASON_STOP eom_id eot_id <|im_end|> end_of_message succeeded'],
  ['length', 'REASON_MAX_LEN REASON_MAX_CONTEXT limit token_limit context_length_exceeded'],
  ['other', 'deferred transferred preferred_model room_full'],
  ['other', 'other unknown pause_turn FINISH_REASON_UNSPECIFIED constructor 7'],
])('classifies as %s: %s', (expected, reasons) => {
  for (const reason of reasons.split(' ')) {
    expect([reason, classifyFinishReason(reason)]).toEqual([reason, expected]);
  }
});
