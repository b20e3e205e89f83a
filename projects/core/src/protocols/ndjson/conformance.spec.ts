import { describeConformance } from '../../../test/conformance';
import { ndjsonServer } from '../../testing/servers/ndjson-server';
import { ndjson } from './agent';

describeConformance(ndjson, ndjsonServer, { postsHistory: true });
