// The public API as a page of the manual: each name with its signature, its members and their doc comments.
import { format } from 'prettier';
import ts from 'typescript';
import { entries, exported, isValue, namedIn, nodesIn, print, statementsOf } from './public-api.js';

const HEADER = `<!-- Generated from the source's doc comments. To update: npm run api -->

# API reference

Every name that you can import, by entry point: classes and functions first, and then types. A type under a smaller
heading has no export, and is shown where it is first used. Types that only compute other types are left out,
and so is \`readonly\` on properties. [Configuration](configuration.md) has the keys.`;

const code = (text: string): string => (text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``);
const linkTo = (title: string): string =>
  `[${title.split(' ').at(-1)}](#${title.toLowerCase().replace('/', '').replace(' ', '-')})`;

/** A doc comment's text, without its tags. */
function commentOf(node: ts.Node): string {
  const trivia = node.getFullText().slice(0, node.getLeadingTriviaWidth());
  const [, comment = ''] = /\/\*\*((?:(?!\*\/)[^])*)\*\/\s*$/.exec(trivia) ?? [];
  return comment
    .replace(/\s*\n\s*\*?/g, ' ')
    .replace(/ @example.*/, '')
    .replace(/ +/g, ' ')
    .trim();
}

/** On one line, and for a class or an interface without its members. */
function signatureOf(node: ts.Node): string {
  const text = hasMembers(node) ? print(node).replace(/ \{\n( {4}.*\n)*\}$/, '') : print(node);
  return text
    .replace(/\s+/g, ' ')
    .replace(/(^|[{;] |static )readonly /g, '$1')
    .replace(/;(?= \}|$)|(?<=\[) | (?=\])/g, '');
}

function hasMembers(node: ts.Node): node is ts.ClassDeclaration | ts.InterfaceDeclaration {
  return ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node);
}

/** Those that a user can name. An alias's signature shows its members, so only those with a comment are listed. */
function membersOf(node: ts.Node): ts.Node[] {
  if (!hasMembers(node)) return nodesIn(node).filter(ts.isPropertySignature).filter(commentOf);
  return [...node.members].filter(({ name }) => !name || !/^(#|\[[A-Z]+\])/.test(name.getText()));
}

function titleOf(node: ts.Node): string {
  return /(class|function|interface|type|const) \w+/.exec(print(node))![0];
}

/** Whether a type that has no export tells a user anything. */
function isWorthShowing(node: ts.Node): boolean {
  if (hasMembers(node)) return membersOf(node).length > 0;
  if (!ts.isTypeAliasDeclaration(node) || /\b(keyof|typeof|IfGiven|IfUntyped)\b| \? /.test(print(node)))
    return false;
  return !node.typeParameters || commentOf(node) !== '' || nodesIn(node).some(ts.isPropertySignature);
}

/** The types with no export that a declaration names, directly or through a base class that is not shown. */
function helpersOf(node: ts.Node): ts.Node[] {
  const parts = hasMembers(node) ? [...(node.heritageClauses ?? []), ...membersOf(node)] : [node];
  const named = parts.flatMap(namedIn).filter((each) => each !== node && !exported.has(each));
  const helpers = named.flatMap((each) => {
    if (isWorthShowing(each)) return each;
    return hasMembers(each) ? helpersOf(each) : [];
  });
  return [...new Set(helpers)];
}

/** A declaration's section, and after it those of its helpers that are not yet in `shown`. */
function describe(node: ts.Node, shown: Set<ts.Node>): string[] {
  if (shown.has(node)) return [];
  shown.add(node);
  const helpers = helpersOf(node);
  const earlier = helpers.filter((helper) => shown.has(helper) && membersOf(helper).length > 0);
  const members = membersOf(node).map((member) =>
    [`- ${code(signatureOf(member))}`, commentOf(member)].filter(Boolean).join('\\\n  '),
  );
  return [
    `${exported.has(node) ? '###' : '####'} ${titleOf(node)}`,
    signatureOf(node) === titleOf(node) ? '' : code(signatureOf(node)),
    commentOf(node),
    members.join('\n'),
    earlier.length > 0 ? `See ${earlier.map(titleOf).map(linkTo).join(', ')}.` : '',
    ...helpers.flatMap((helper) => describe(helper, shown)),
  ];
}

export function reference(): Promise<string> {
  const shown = new Set<ts.Node>();
  const sections = entries.flatMap(({ name, symbols }) => {
    const nodes = symbols.toSorted((a, b) => Number(isValue(b)) - Number(isValue(a))).flatMap(statementsOf);
    const contents = nodes.map(titleOf).map(linkTo).join(' · ');
    return [`## ${name}`, contents, ...nodes.flatMap((node) => describe(node, shown))];
  });
  const contents = entries.map(({ name }) => linkTo(name)).join(' · ');
  return format([HEADER, contents, ...sections].join('\n\n'), { parser: 'markdown' });
}
