import { describeConformance } from '../../../test/conformance';
import { runtimeServer } from '../../testing/servers/runtime-server';
import { runtime } from './agent';

describeConformance(runtime, runtimeServer, { usesSse: true });
