// A log group holds the engine's JSON, its metrics, what users print and Lambda's own reports.
import type { LoggedTupleEvent } from '../../functions/runtime/tuple-events.js';
import { parseObject } from '../../shared/base/json.js';

export const LEVELS: readonly string[] = ['DEBUG', 'INFO', 'WARN', 'ERROR'];

export interface LogLine {
  readonly atMs: number;
  readonly component: string;
  /** Only the engine's lines say. */
  readonly task?: number;
  readonly level: string;
  readonly message: string;
  readonly details?: unknown;
  readonly stack?: unknown;
  /** Only the lines that `topology.debug` writes have one. */
  readonly tuple?: LoggedTupleEvent;
}

/** Finds at least every line that is read as an error. */
export const ERROR_PATTERN = '?ERROR ?FATAL ?"Task timed out" ?"Status: timeout" ?"Status: error"';

const FROM_CONSOLE = /^\S+\t\S+\t(TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\t(.*)$/s;
const CONSOLE_LEVELS: Readonly<Record<string, string>> = { TRACE: 'DEBUG', FATAL: 'ERROR' };
const FROM_LAMBDA = /^(?:(?:START|END|REPORT) RequestId:|INIT_START |INIT_REPORT |XRAY )/;
const LAMBDA_FAILURE = /^(?:\S+ \S+ Task timed out|(?:REPORT|INIT_REPORT) .*Status: (?:timeout|error))/s;

/**
 * Undefined for metrics, and for Lambda's reports of invocations that went well.
 * `host` owns the log group. Only the engine's lines name a bolt that is fused into it.
 */
export function parseLogLine(host: string, atMs: number, raw: string): LogLine | undefined {
  const text = raw.trimEnd();
  const plain = { atMs, component: host, level: 'INFO', message: text };
  if (LAMBDA_FAILURE.test(text)) return { ...plain, level: 'ERROR', message: text.replaceAll('\t', ' ') };
  if (FROM_LAMBDA.test(text)) return undefined;
  const [, printedLevel, printed = text] = FROM_CONSOLE.exec(text) ?? [];
  const { _aws, component, level, message, task, details, stack, tuple } = parseObject(printed) ?? {};
  if (_aws) return undefined;
  if (
    typeof component === 'string' &&
    typeof level === 'string' &&
    typeof message === 'string' &&
    typeof task === 'number'
  )
    return {
      atMs,
      component,
      task,
      level,
      message,
      details,
      stack,
      tuple: tuple as LoggedTupleEvent | undefined,
    };
  return printedLevel
    ? { ...plain, level: CONSOLE_LEVELS[printedLevel] ?? printedLevel, message: printed }
    : plain;
}
