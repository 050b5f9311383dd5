import type { Commands } from './command.js';

export const COMMANDS: Commands = {
  init: {
    summary: 'Make a project with a topology, a test and a CDK app',
    load: () => import('./commands/init.js'),
  },
  run: {
    summary: 'Run a topology on this machine, against mocks of AWS',
    load: () => import('./commands/run.js'),
  },
  plan: {
    summary: "Show a topology's graph, its queues and what it costs when idle",
    load: () => import('./commands/plan.js'),
  },
  cost: {
    summary: "Estimate a topology's monthly bill at a given rate",
    load: () => import('./commands/cost.js'),
  },
  doctor: {
    summary: 'Check the account before a deployment, and the mappings after one',
    load: () => import('./commands/doctor.js'),
  },
  list: {
    summary: 'List the deployed topologies',
    load: () => import('./commands/list.js'),
  },
  status: {
    summary: "Show a deployed topology's queues, metrics, errors and dead letters",
    load: () => import('./commands/status.js'),
  },
  ui: {
    summary: 'Serve a live view of a deployed topology',
    load: () => import('./commands/ui.js'),
  },
  logs: {
    summary: "Print a deployed topology's logs",
    load: () => import('./commands/logs.js'),
  },
  trace: {
    summary: "Follow one message id through a deployed topology's logs",
    load: () => import('./commands/trace.js'),
  },
  activate: {
    summary: "Start a deployed topology's spouts again",
    load: () => import('./commands/activate.js'),
  },
  deactivate: {
    summary: "Stop a deployed topology's spouts, and let the rest run on",
    load: () => import('./commands/deactivate.js'),
  },
  kill: {
    summary: 'Deactivate a topology, wait until it has drained, and delete its stack',
    load: () => import('./commands/kill.js'),
  },
  dlq: {
    summary: 'List, redrive or purge dead letters',
    load: () => import('./commands/dlq.js'),
  },
  state: {
    summary: "Read, export, import or reset a component's state",
    load: () => import('./commands/state.js'),
  },
  watermark: {
    summary: "Show a topology's watermarks, or set one back",
    load: () => import('./commands/watermark.js'),
  },
};
