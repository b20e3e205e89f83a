import { describeConformance } from '../../../test/conformance';
import { durableServer } from '../../testing/servers/durable-server';
import { durable } from './agent';

describeConformance(durable, durableServer, { usesSse: true });
