import { Fn, StringConcat, Token, Tokenization } from 'aws-cdk-lib';
import { fillText, LIST_SEPARATOR, placeholder, tokenVariable } from '../../functions/aws/placeholders.js';
import type { TokenKind } from '../../functions/aws/placeholders.js';
import { TopologyError } from '../../shared/base/errors.js';
import type { Config } from '../../shared/model/context.js';

const ENGINE_KEY = /^(topology|storm|stormless)\./;

/** Splits configuration into what can be bundled and the tokens that must go through the environment. */
export class ConfTokens {
  /** With a placeholder for each token. */
  readonly conf: Config;
  readonly environment: Record<string, string> = {};

  constructor(conf: Config) {
    this.conf = Object.fromEntries(
      Object.entries(conf).map(([key, value]) => [key, this.#replace(key, value)]),
    );
  }

  /** Puts the tokens back into text that came out of the plan. */
  restore(text: string): string {
    return fillText(text, this.environment);
  }

  #replace(key: string, value: unknown): unknown {
    if (Token.isUnresolved(value)) return this.#replaceToken(key, value);
    if (Array.isArray(value)) return value.map((item) => this.#replace(key, item));
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, this.#replace(key, item)]));
  }

  #replaceToken(key: string, token: unknown): string {
    if (ENGINE_KEY.test(key)) {
      throw new TopologyError(
        `The config key "${key}" shapes the stack, so it cannot be a token. Give it a value.`,
      );
    }
    if (typeof token === 'number') return this.#add('NUMBER', Tokenization.stringifyNumber(token));
    if (Array.isArray(token)) return this.#add('LIST', Fn.join(LIST_SEPARATOR, token as string[]));
    // The text around a token stays, so the plan can still see that a path begins with s3://.
    return Tokenization.reverseString(Token.asString(token))
      .mapTokens({ mapToken: (each) => this.#add('STRING', Token.asString(each)) })
      .join(new StringConcat()) as string;
  }

  #add(kind: TokenKind, value: string): string {
    const name = tokenVariable(kind, Object.keys(this.environment).length);
    this.environment[name] = value;
    return placeholder(name);
  }
}
