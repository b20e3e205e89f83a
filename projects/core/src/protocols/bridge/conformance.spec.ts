import { describeConformance } from '../../../test/conformance';
import { openAiServer } from '../../testing/servers/openai-server';
import { openAICompatible } from './agent';

describeConformance(openAICompatible, openAiServer, {
  postsHistory: true,
  reportsFinishReason: true,
  usesSse: true,
});
