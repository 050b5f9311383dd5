import { findTopology, type Deployed, type Whereabouts } from '../operate/find-topology.js';
import type { Flag, Given } from './command.js';

export const AWS_FLAGS: Readonly<Record<string, Flag>> = {
  profile: { value: 'NAME', help: 'The AWS profile. By default AWS_PROFILE' },
  region: { value: 'REGION', help: "The AWS region. By default AWS_REGION, or else the profile's" },
  stack: { value: 'NAME', help: 'Look in this CloudFormation stack only' },
};

export function whereaboutsOf(given: Given): Whereabouts {
  const last = (flag: string): string | undefined => given.get(flag)?.at(-1);
  return { profile: last('profile'), region: last('region'), stack: last('stack') };
}

export function deployedOf(wanted: string | undefined, given: Given): Promise<Deployed> {
  return findTopology(wanted, whereaboutsOf(given));
}
