import { describeConformance } from '../../../test/conformance';
import { a2aServer } from '../../testing/servers/a2a-server';
import { a2a } from './agent';

describeConformance(a2a, a2aServer, { usesSse: true });
