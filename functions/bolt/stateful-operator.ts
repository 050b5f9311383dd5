import { PlainOperator, type OperatorResult } from '../execute/operator.js';
import type { Pass, Step } from '../execute/pass.js';
import type { TaskLog } from '../log/log.js';
import type { StateDraft } from '../log/state-draft.js';
import { UserState } from '../log/user-state.js';
import { leaveWindows, openWindowNotes } from './windows/definition.js';

/** What a stateful operator works with, for one pass. */
export interface Scope {
  readonly step: Step;
  readonly log: TaskLog;
  readonly draft: StateDraft;
  /** The pass's messages have come before, so what it fires may have killed an earlier step. */
  readonly redelivered: boolean;
  /** The pass must not ask to be run again. */
  readonly saveEachTuple: boolean;
}

/** A plain bolt with state. Its state may still hold the windows of an earlier deployment. */
export class StatefulOperator extends PlainOperator {
  protected opened = false;

  constructor(protected readonly scope: Scope) {
    super(scope.step.task);
  }

  async open(): Promise<void> {
    await this.task.initState(this.scope.log.sequence, new UserState(this.task));
    openWindowNotes(this.task.componentId, undefined, this.scope.log.ledger, this.scope.draft);
    this.opened = true;
  }

  conclude(_pass: Pass): Promise<OperatorResult | undefined> {
    const { step, log } = this.scope;
    const left = this.opened ? undefined : leaveWindows(log, step.invocation.now());
    return Promise.resolve(left ?? { dueMs: Infinity });
  }
}
