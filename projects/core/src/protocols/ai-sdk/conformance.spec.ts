import { describeConformance } from '../../../test/conformance';
import { aiSdkServer } from '../../testing/servers/ai-sdk-server';
import { aiSdk } from './agent';

describeConformance(aiSdk, aiSdkServer, {
  postsHistory: true,
  reportsFinishReason: true,
  usesSse: true,
});

describe('with resume', () => {
  describeConformance((options) => aiSdk({ ...options, resume: true }), aiSdkServer);
});
