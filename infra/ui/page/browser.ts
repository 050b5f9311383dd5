// All that the page uses of the browser. The DOM's own types are global: with them, `name` or `window`
// would compile in the engine too.
import { attributesModule, classModule, eventListenersModule, init, type VNode } from 'snabbdom';

export interface Element {
  readonly isConnected: boolean;
  readonly value: string;
  closest(selector: string): Element | null;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): Iterable<Element>;
  focus(options?: { preventScroll: boolean }): void;
  scrollIntoView(options: object): void;
}

export interface PageEvent {
  readonly key: string;
  readonly target: Element;
  readonly currentTarget: Element;
  preventDefault(): void;
}

declare const document: {
  title: string;
  readonly hidden: boolean;
  readonly activeElement: Element | null;
  readonly body: { readonly firstElementChild: object; readonly clientWidth: number };
};

// With no module for properties, nothing can set `innerHTML`: a string is always text.
const patch = init([attributesModule, classModule, eventListenersModule]);
let shown: object = document.body.firstElementChild;

/** Changes only what differs, so selection and scrolling stay. */
export function show(title: string, page: VNode): void {
  const focused = document.activeElement;
  const section = focused?.closest('section');
  document.title = title;
  shown = patch(shown, page);
  // An element loses the focus when it moves among its siblings, or goes.
  if (document.activeElement !== focused)
    (focused?.isConnected ? focused : section)?.focus({ preventScroll: true });
}

export function isHidden(): boolean {
  return document.hidden;
}

export function pageWidth(): number {
  return document.body.clientWidth;
}

export function reveal(node: VNode): void {
  (node.elm as Element).scrollIntoView({ block: 'nearest' });
}
