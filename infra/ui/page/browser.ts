// All that the page uses of the browser. The DOM's own types are global: with them, `name` or `window`
// would compile in the engine too.
import { attributesModule, classModule, eventListenersModule, init, type VNode } from 'snabbdom';

declare const document: {
  title: string;
  readonly hidden: boolean;
  readonly body: { readonly firstElementChild: object };
};

// With no module for properties, nothing can set `innerHTML`: a string is always text.
const patch = init([attributesModule, classModule, eventListenersModule]);
let shown: object = document.body.firstElementChild;

/** Changes only what differs, so focus, selection and scrolling stay. */
export function show(title: string, page: VNode): void {
  document.title = title;
  shown = patch(shown, page);
}

export function isHidden(): boolean {
  return document.hidden;
}

export function reveal(node: VNode): void {
  (node.elm as { scrollIntoView(options: object): void }).scrollIntoView({ block: 'nearest' });
}
