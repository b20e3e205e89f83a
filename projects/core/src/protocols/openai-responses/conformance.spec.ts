import { describeConformance } from '../../../test/conformance';
import { responsesServer } from '../../testing/servers/responses-server';
import { openAIResponses } from './agent';

describe.each([{}, { background: true, usePreviousResponseId: true }])('with %j', (storage) => {
  describeConformance((options) => openAIResponses({ ...options, ...storage }), responsesServer, {
    usesSse: true,
  });
});
