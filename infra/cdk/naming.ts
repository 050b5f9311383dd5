// Queues and functions have names that follow from one prefix. A policy or a mapping can then name a
// queue without referring to it, which keeps templates small and free of cycles.
import { createHash } from 'node:crypto';
import { Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { MAX_PREFIX_LENGTH } from '../../shared/plan/names.js';

const MAX_LABEL_LENGTH = 18;

export function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

function deployedStack(stack: Stack): Stack {
  return stack.nestedStackParent ? deployedStack(stack.nestedStackParent) : stack;
}

export class Naming {
  /** Tells this topology from every other in its account and region. */
  readonly topology: string;
  readonly prefix: string;
  readonly #stack: Stack;

  constructor(topology: Construct) {
    this.#stack = Stack.of(topology);
    const { node, stackName } = deployedStack(this.#stack);
    const place = `${stackName}${topology.node.path.slice(node.path.length)}`;
    const label = topology.node.id.replace(/[^A-Za-z0-9]/g, '_').slice(0, MAX_LABEL_LENGTH);
    this.topology = `${label}-${sha256(place).toString('hex')}`.slice(0, MAX_PREFIX_LENGTH - 1);
    this.prefix = `${this.topology}-`;
  }

  queueArn(queue: string): string {
    return this.#stack.formatArn({ service: 'sqs', resource: this.prefix + queue });
  }

  queueUrl(queue: string): string {
    const { region, urlSuffix, account } = this.#stack;
    return `https://sqs.${region}.${urlSuffix}/${account}/${this.prefix}${queue}`;
  }
}
