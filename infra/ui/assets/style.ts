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
h1, h2, p, ul { margin: 0; }
h1 { font-size: 20px; overflow-wrap: anywhere; }
h2 { font-size: 15px; }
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
main { display: grid; grid-template-columns: repeat(6, minmax(0, 1fr)); gap: 14px; }
section { grid-column: span 6; padding: 12px 16px; border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
@media (min-width: 1000px) {
  #components { grid-column: span 4; } #bill { grid-column: span 2; } #errors, #dead-letters { grid-column: span 3; }
  .heading .rare { display: none; }
  .trees { grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); }
}
.heading { display: flex; flex-wrap: wrap; gap: 0 10px; align-items: baseline; margin-bottom: 8px; }
.heading button { margin-left: auto; padding: 1px 10px; border: 1px solid var(--line); border-radius: 6px; }
.scroll { max-height: 420px; overflow: auto; }

.canvas { overflow: auto; }
.canvas svg { display: block; margin: auto; }
.canvas.fit svg { max-width: 100%; height: auto; }
svg text { fill: var(--text); font-size: 12px; text-anchor: middle; }
.node { cursor: pointer; outline: none; }
.node rect { fill: var(--card); stroke: var(--edge); stroke-width: 1.2; }
.node.spout rect { fill: var(--tint); }
.node.failing rect { stroke: var(--bad); stroke-width: 1.8; }
.node[aria-pressed='true'] rect, .node:hover rect { stroke: var(--accent); stroke-width: 2.5; }
.node:focus-visible rect { stroke: var(--accent); stroke-width: 3; stroke-dasharray: 5 3; }
.node .name { font-size: 14px; font-weight: 600; }
svg .dim { fill: var(--dim); } svg .bad { fill: var(--bad); }
.edge path { fill: none; stroke: var(--edge); stroke-width: 1.2; marker-end: url(#arrow); }
.edge.flowing path { stroke: var(--accent); stroke-width: 1.8; marker-end: url(#arrow-flowing); }
#arrow { fill: var(--edge); } #arrow-flowing { fill: var(--accent); }
.label text { paint-order: stroke; stroke: var(--card); stroke-width: 6; stroke-linejoin: round; }
.label .rate { font-weight: 600; } .label .dim { font-size: 11px; }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 8px; border-top: 1px solid var(--line); text-align: right; white-space: nowrap; font-weight: 400; }
th:first-child { text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 9em; }
thead th { position: sticky; top: 0; background: var(--card); border: 0; color: var(--dim); font-size: 12.5px; }
th button { font-weight: 600; padding: 0 4px; }
th button::before { content: '▸' / ''; display: inline-block; width: 14px; color: var(--dim); }
th button[aria-expanded='true']::before { content: '▾' / ''; }
tr.task { scroll-margin: 64px; }
tr.open { background: var(--tint); }
tr.task th { padding-left: 36px; color: var(--dim); }
.total { margin-bottom: 6px; font-size: 26px; font-weight: 600; }
#bill table { margin-bottom: 8px; }

.entries > li { padding: 7px 0; border-top: 1px solid var(--line); overflow-wrap: anywhere; }
.entries code, .entries summary { display: block; }
.entries summary { display: list-item; font-size: 12.5px; }
.entries .frame { padding-left: 16px; }
.trees { display: grid; gap: 16px; }
.roots button { display: flex; gap: 10px; align-items: baseline; width: 100%; padding: 3px 8px; border-radius: 4px; }
.roots button:hover, .roots button[aria-pressed='true'] { background: var(--tint); }
.roots code { flex: 1; min-width: 0; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.tree li { padding-top: 3px; }
.tree ul ul { margin-left: 6px; padding-left: 14px; border-left: 1px solid var(--line); }
`;
