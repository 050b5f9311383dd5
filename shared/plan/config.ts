import { show } from '../base/show.js';
import { didYouMean } from '../base/suggest.js';
import type { Config } from '../model/context.js';
import { SCHEMA, schemaOf, type KeySchema } from './config-schema.js';
import type { Findings } from './findings.js';
import { IGNORED_KEYS } from './ignored-keys.js';
import type { ValueType } from './value-types.js';

/** Whose configuration is being checked. */
export interface Author {
  readonly role: 'deployer' | 'module' | 'spout' | 'bolt';
  /** Opens a sentence: `Bolt "count"`. */
  readonly title: string;
}

const MAX_DEPTH = 64;
const RESERVED_KEY = /^(stormless|topology|storm)\./i;

/** The module's configuration under the deployer's. */
export function topologyConfOf(moduleConf: unknown, deployerConf: unknown, findings: Findings): Config {
  const defaults = checkConf(moduleConf, { role: 'module', title: 'The topology' }, findings);
  const given = checkConf(deployerConf, { role: 'deployer', title: 'The configuration' }, findings);
  // A misspelt key of the user's own would leave the module's value in force, unnoticed.
  const ownKeysOnlyIn = (conf: Config, other: Config): string[] =>
    Object.keys(conf).filter((key) => !Object.hasOwn(other, key) && !RESERVED_KEY.test(key));
  const unchanged = ownKeysOnlyIn(defaults, given);
  for (const key of ownKeysOnlyIn(given, defaults)) {
    const suggestion = didYouMean(key, unchanged);
    if (suggestion)
      findings.warn(`The configuration sets ${show(key)}, and the topology does not.${suggestion}`);
  }
  return { ...defaults, ...given };
}

/** Returns the entries that passed, with text converted to the type that its key takes. */
export function checkConf(conf: unknown, author: Author, findings: Findings): Config {
  if (conf === undefined || conf === null) return {};
  if (!isRecord(conf)) {
    findings.refuse(
      `${author.title} gives ${show(conf)} as configuration. Give a plain object of keys and values.`,
    );
    return {};
  }
  const checked: [string, unknown][] = [];
  for (const [key, given] of Object.entries(conf)) {
    if (given === undefined) continue;
    const schema = schemaOf(key);
    const value = schema
      ? checkKnown(key, given, schema, author, findings)
      : checkOther(key, given, author, findings);
    if (value !== undefined) checked.push([key, value]);
  }
  return Object.fromEntries(checked);
}

function checkKnown(
  key: string,
  value: unknown,
  { type, scope }: KeySchema,
  author: Author,
  findings: Findings,
): unknown {
  const sets = `${author.title} sets "${key}"`;
  const isComponent = author.role === 'spout' || author.role === 'bolt';
  if (scope === 'deployer' && author.role !== 'deployer') {
    findings.refuse(`${sets}, which only the deployer may set. Pass it with -c, or in the construct's conf.`);
  } else if (scope === 'topology' && isComponent) {
    findings.refuse(`${sets}, which holds for the whole topology. Pass it to createTopology instead.`);
  } else if (isComponent && scope !== 'component' && scope !== author.role) {
    findings.warn(`${sets}, which has no effect: it is for ${scope}s.`);
  } else {
    const parsed = value === null || isToken(value) ? undefined : type.parse(value);
    if (parsed !== undefined || value === null) return parsed ?? null;
    findings.refuse(`${sets} to ${show(value)}, but it must be ${type.expected}.${adviceOn(value, type)}`);
  }
  return undefined;
}

function adviceOn(value: unknown, type: ValueType<unknown>): string {
  const advice = isToken(value) ? 'It shapes the stack, so it cannot be a CDK token.' : type.advice?.(value);
  return advice ? ` ${advice}` : '';
}

function isToken(value: unknown): boolean {
  return [value].flat().some((item) => typeof item === 'string' && /[$#]\{Token\[/.test(item));
}

function checkOther(key: string, value: unknown, author: Author, findings: Findings): unknown {
  const sets = `${author.title} sets ${show(key)}`;
  const suggestion = (): string => didYouMean(key, Object.keys(SCHEMA));
  const ignored = IGNORED_KEYS.find(({ prefixes }) => prefixes.some((prefix) => key.startsWith(prefix)));
  if (/^stormless\./i.test(key)) {
    findings.refuse(`${sets}, which is not a Stormless key.${suggestion() || ' See docs/configuration.md.'}`);
  } else if (ignored) {
    findings.warn(`${sets}, which has no effect: ${ignored.reason}.`);
  } else if (/^(topology|storm)\./i.test(key) || (key.includes('.') && suggestion())) {
    findings.warn(`${sets}, which Stormless does not read.${suggestion()}`);
  }

  const fault = jsonFault(value, []);
  if (fault === undefined) return JSON.parse(JSON.stringify(value));
  findings.refuse(
    `${sets} to a value that is not JSON: it ${fault}. Configuration holds only text, finite numbers, booleans, null, arrays and plain objects.`,
  );
  return undefined;
}

function jsonFault(value: unknown, parents: readonly unknown[]): string | undefined {
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value))
    return undefined;
  if (!Array.isArray(value) && !isRecord(value))
    return `${parents.length > 0 ? 'holds' : 'is'} ${show(value)}`;
  if (parents.includes(value)) return 'holds itself';
  if (parents.length >= MAX_DEPTH) return `is nested more than ${MAX_DEPTH} deep`;
  const path = [...parents, value];
  const items: unknown[] = Array.isArray(value)
    ? value
    : Object.values(value).filter((item) => item !== undefined);
  for (const item of items) {
    const fault = jsonFault(item, path);
    if (fault) return fault;
  }
  return undefined;
}

/** Compares no prototypes by identity, since the object may come from another realm. */
function isRecord(value: unknown): value is Config {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
