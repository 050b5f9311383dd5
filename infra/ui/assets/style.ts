export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --line: #d9dde3; --text: #1b2028; --dim: #59626f; --edge: #8791a0;
  --accent: #1f5fc4; --tint: #e9f0fc; --good: #17733b; --warn: #8f5700; --bad: #b9261c;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101318; --card: #191d24; --line: #313845; --text: #e4e8ee; --dim: #9da7b5; --edge: #6e7989;
    --accent: #7fb0ff; --tint: #1d2a40; --good: #62cf8b; --warn: #e8b04f; --bad: #ff8b80;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0 auto; padding: 16px 20px 32px; max-width: 1440px; background: var(--page); color: var(--text);
  font: 14px/1.45 Inter, system-ui, sans-serif;
}
h1, h2, h3, p, ul { margin: 0; }
h1 { font-size: 20px; overflow-wrap: anywhere; }
h2 { font-size: 15px; overflow-wrap: anywhere; }
h3 { margin-top: 7px; font-size: 14px; }
ul { padding: 0; list-style: none; }
code { font: 12.5px/1.5 var(--mono); white-space: pre-wrap; overflow-wrap: anywhere; }
button { padding: 0; border: 0; background: none; color: inherit; font: inherit; text-align: left; cursor: pointer; }
summary { cursor: pointer; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
.dim { color: var(--dim); } .good { color: var(--good); } .warn { color: var(--warn); } .bad { color: var(--bad); }

header { display: flex; flex-wrap: wrap; gap: 4px 12px; align-items: center; margin-bottom: 14px; }
.phase { padding: 1px 10px; border: 1px solid; border-radius: 12px; font-weight: 600; font-size: 13px; }
.notice {
  margin-bottom: 14px; padding: 8px 14px; border: 1px solid var(--line); border-left: 4px solid; border-radius: 6px;
  background: var(--card); white-space: pre-wrap; overflow-wrap: anywhere;
}
main { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 14px; }
section {
  grid-column: span 2; padding: 12px 16px; border: 1px solid var(--line); border-radius: 8px; background: var(--card);
}
section:focus-visible { outline: none; }
.halves, .charts { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px 16px; }
@media (min-width: 1000px) {
  #errors, #dead-letters { grid-column: span 1; }
  .halves, .charts { grid-template-columns: repeat(2, minmax(0, 1fr)); }
  .halves > :only-child { grid-column: span 2; }
}
.heading { display: flex; flex-wrap: wrap; gap: 0 10px; align-items: baseline; margin-bottom: 8px; }
.controls { display: flex; gap: 6px; margin-left: auto; }
.action, input { padding: 2px 10px; border: 1px solid var(--edge); border-radius: 6px; }
.action[aria-disabled='true'] { border-color: var(--line); color: var(--dim); cursor: default; }
form { display: flex; gap: 6px; align-items: center; max-width: 560px; margin: 8px 0; }
label { display: flex; flex: 1; gap: 8px; align-items: center; min-width: 0; white-space: nowrap; }
input { flex: 1; min-width: 0; background: var(--page); color: inherit; font: 12.5px/1.6 var(--mono); }
.scroll { max-height: 420px; overflow: auto; }
.open, .roots button:hover, .letters button:hover, li > button[aria-pressed='true'] { background: var(--tint); }

.canvas { overflow: auto; }
.canvas svg { display: block; margin: auto; }
svg text { fill: var(--text); font-size: 12px; text-anchor: middle; }
.node { cursor: pointer; outline: none; }
.node rect { fill: var(--card); stroke: var(--edge); stroke-width: 1.2; }
.node.spout rect { fill: var(--tint); }
.node.warn rect, .node.bad rect { stroke: currentColor; stroke-width: 1.8; }
.node[aria-pressed='true'] rect, .node:hover rect { stroke: var(--accent); stroke-width: 2.5; }
.node:focus-visible rect { stroke: var(--accent); stroke-width: 3; stroke-dasharray: 5 3; }
.node .name { font-size: 14px; font-weight: 600; }
.node .caption { fill: currentColor; }
.edge path { fill: none; stroke: var(--edge); stroke-width: 1.2; marker-end: url(#arrow); }
.edge.flowing path { stroke: var(--accent); stroke-width: 1.8; marker-end: url(#arrow-flowing); }
#arrow { fill: var(--edge); } #arrow-flowing { fill: var(--accent); }
.label text { paint-order: stroke; stroke: var(--card); stroke-width: 6; stroke-linejoin: round; }
.label .rate { font-weight: 600; } .label .dim { fill: var(--dim); font-size: 11px; }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 8px; border-top: 1px solid var(--line); text-align: right; white-space: nowrap; font-weight: 400; }
th:first-child { text-align: left; white-space: normal; overflow-wrap: anywhere; }
#components th:first-child { min-width: 11em; }
#dues th:first-child { min-width: 7em; }
#dues td:last-child { width: 70%; }
#dues td.prose { min-width: 0; }
.roots { max-height: 280px; }
#tasks .halves { margin-top: 12px; }
.task th:first-child { white-space: nowrap; }
td.prose { min-width: 7em; white-space: normal; }
thead th { position: sticky; top: 0; background: var(--card); border: 0; color: var(--dim); font-size: 12.5px; }
th button, .waits button { font-weight: 600; padding: 0 4px; }
th button::before, .waits button::before { content: '▸' / ''; display: inline-block; width: 14px; color: var(--dim); }
:is(th, .waits) button[aria-pressed='true']::before { content: '▾' / ''; }
code.brief {
  display: inline-block; max-width: 14em; margin-left: 6px; overflow: hidden; vertical-align: bottom;
  white-space: nowrap; text-overflow: ellipsis;
}
.hot { display: inline-block; white-space: nowrap; }
meter { width: 64px; margin-left: 8px; }
.chart { width: 64px; height: 20px; margin-left: 8px; vertical-align: middle; }
.chart path { fill: none; stroke: var(--accent); stroke-width: 1.5; stroke-linecap: round; vector-effect: non-scaling-stroke; }
.charts { scroll-margin: 48px 0 320px; }
figure { margin: 0 0 8px; }
figure .chart { display: block; width: 100%; height: 56px; margin: 0; border-bottom: 1px solid var(--line); }
.total { margin-bottom: 6px; font-size: 26px; font-weight: 600; }
#bill table { max-width: 420px; margin-bottom: 8px; }

.entries > li { padding: 7px 0; border-top: 1px solid var(--line); overflow-wrap: anywhere; }
.entries code, .reason code, code.whole { display: block; }
.entries summary { font-size: 12.5px; }
.waits > li { padding: 7px 4px; }
.frame { padding-left: 16px; }
.letters { max-height: 300px; }
.letters button { width: 100%; }
.letters code { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
#letter { margin-top: 8px; padding-top: 8px; border-top: 2px solid var(--line); overflow-wrap: anywhere; }
code.whole { max-height: 240px; margin: 6px 0; padding: 6px 8px; border-radius: 6px; background: var(--page); }
.roots button { display: flex; gap: 10px; align-items: baseline; width: 100%; padding: 3px 8px; border-radius: 4px; }
.roots code { flex: 1; min-width: 0; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.tree { overflow-wrap: anywhere; }
.tree + .tree { margin-top: 12px; }
.tree li { padding: 2px 0 0 10px; border-left: 2px solid var(--line); }
.tree li.failed { border-left-color: var(--bad); }
.tree li.failed:has(> .reason) > strong { color: var(--bad); }
.tree li.failed:has(> .reason) > strong::before { content: '✗ '; }
`;
