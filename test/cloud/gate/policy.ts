// As much of IAM's evaluation as the construct's policies need. Anything else in a statement throws,
// so that nothing is allowed by being misunderstood.

const escape = (text) => text.replace(/[.+^${}()|[\]\\]/g, '\\$&');
const like = (pattern, text) =>
  new RegExp(`^${escape(pattern).replaceAll('*', '.*').replaceAll('?', '.')}$`, 's').test(text);
const likeAny = (patterns, text) => [patterns].flat().some((pattern) => like(pattern, text));

const OPERATORS = {
  StringLike: (patterns, value) => value !== undefined && likeAny(patterns, value),
  // As in IAM, it holds for a request that has no such values.
  'ForAllValues:StringLike': (patterns, values = []) => values.every((value) => likeAny(patterns, value)),
};

function grants({ Effect, Action, Resource, Condition = {}, ...rest }, { action, resource, context = {} }) {
  const unknown = [...Object.keys(rest), ...Object.keys(Condition).filter((name) => !OPERATORS[name])];
  if (Effect !== 'Allow' || unknown.length > 0) throw new Error(`Cannot evaluate ${Effect} ${unknown}`);
  return (
    likeAny(Action, action) &&
    likeAny(Resource, resource) &&
    Object.entries(Condition).every(([operator, keys]) =>
      Object.entries(keys).every(([key, patterns]) => OPERATORS[operator](patterns, context[key])),
    )
  );
}

export function isAllowed(statements, access) {
  return statements.some((statement) => grants(statement, access));
}
