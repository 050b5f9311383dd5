import type { IRole } from 'aws-cdk-lib/aws-iam';
import { CfnEventSourceMapping, type CfnEventSourceMappingProps } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import type { EventTrigger } from '../../../shared/plan/traits.js';
import type { Component } from '../component.js';
import type { Foundation } from '../foundation.js';

export type TriggerOf<T extends EventTrigger['type']> = EventTrigger & { readonly type: T };

/** Holds what joins one spout to its source. */
export class Connection extends Construct {
  readonly foundation: Foundation;
  readonly spout: Component;
  readonly role: IRole;

  constructor(foundation: Foundation, spout: Component) {
    super(spout, 'Source');
    this.foundation = foundation;
    this.spout = spout;
    this.role = spout.function.role as IRole;
  }

  /** The mapping waits for the function, and so for the grants that Lambda checks when it makes one. */
  map(
    trigger: Extract<EventTrigger, { batchSize: number }>,
    props: Omit<CfnEventSourceMappingProps, 'functionName'>,
  ): void {
    new CfnEventSourceMapping(this, 'Mapping', {
      functionName: this.spout.function.functionName,
      batchSize: trigger.batchSize,
      maximumBatchingWindowInSeconds:
        trigger.type === 'sqs' && trigger.fifo ? undefined : trigger.batchWindowSecs,
      startingPosition: 'startingPosition' in trigger ? trigger.startingPosition : undefined,
      // Kafka has partial responses only with provisioned pollers.
      functionResponseTypes: trigger.type === 'kafka' ? undefined : ['ReportBatchItemFailures'],
      ...props,
    });
  }
}
