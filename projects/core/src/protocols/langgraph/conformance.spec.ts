import { describeConformance } from '../../../test/conformance';
import { langGraphServer } from '../../testing/servers/langgraph-server';
import { langGraph } from './agent';

describeConformance(langGraph, langGraphServer, { usesSse: true });
