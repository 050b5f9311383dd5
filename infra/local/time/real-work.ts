// Whether anything outside the virtual clock may still call user code back.
import { kindOf } from '../../../shared/model/components.js';
import type { StormTopology } from '../../../shared/model/topology.js';
import { watchStartedWork } from './started-work.js';

/** Nothing announces that real work has ended, so it is looked for this often. */
export const REAL_WORK_CHECK_MS = 2;

/** Requests that end by themselves. */
const REQUEST = /Req|^ProcessWrap$|^ConnectWrap$|^(Simple)?(Write|Shutdown)Wrap$|^QueryWrap$/;
/** Connections, which may have been open before the run. */
const SOCKET = /^(TCPSocket|UDP)Wrap$/;

function countActive(kind: RegExp): number {
  return process.getActiveResourcesInfo().filter((name) => kind.test(name)).length;
}

export class RealWork {
  readonly #socketsAtStart = countActive(SOCKET);
  readonly #started = watchStartedWork();

  /** Watching slows every promise in the thread, so only a topology with rich bolts pays for it. */
  static ifNeededBy(topology: StormTopology): RealWork | undefined {
    const hasRichBolts = topology.components.some(({ id }) => kindOf(topology.instantiate(id)) === 'rich');
    return hasRichBolts ? new RealWork() : undefined;
  }

  isAlive(): boolean {
    return this.#started.isBusy() || countActive(REQUEST) > 0 || countActive(SOCKET) > this.#socketsAtStart;
  }

  stop(): void {
    this.#started.stop();
  }
}
