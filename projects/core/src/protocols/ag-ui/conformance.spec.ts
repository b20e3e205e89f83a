import { describeConformance } from '../../../test/conformance';
import { agUiServer } from '../../testing/servers/ag-ui-server';
import { agUi } from './agent';

describeConformance(agUi, agUiServer, { postsHistory: true, usesSse: true });

describe('with resume', () => {
  describeConformance((options) => agUi({ ...options, resume: 'repost' }), agUiServer);
});
