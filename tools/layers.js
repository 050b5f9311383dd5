// The subfolders of each folder, lowest first. A subfolder may import only the siblings listed before it, so no two
// can import each other. The linter enforces this list, and docs/architecture.md shows it.

/** @type {Readonly<Record<string, readonly string[]>>} */
export const LAYERS = {
  '.': ['shared', 'functions', 'infra'],

  shared: ['base', 'model', 'wire', 'plan', 'groupings', 'windows', 'api', 'streams'],
  functions: [
    'runtime',
    'acker',
    'emit',
    'log',
    'execute',
    'send',
    'progress',
    'rescale',
    'bolt',
    'inline',
    'spout',
    'aws',
    'connectors',
    'client',
  ],
  infra: ['common', 'records', 'bundle', 'cdk', 'local', 'operate', 'cost', 'ui', 'cli'],

  'shared/streams': ['rows', 'bolts'],
  'functions/bolt': ['windows', 'event-time', 'moving'],
  'functions/spout': ['scheduled', 'events'],
  'functions/connectors': ['sinks', 'lambda', 'sources'],
  'functions/connectors/sinks': ['dynamodb', 'postgres', 's3', 'sqs'],
  'functions/connectors/sources': ['rows', 'file', 'events'],
  'infra/cdk': ['triggers'],
  'infra/local': [
    'time',
    'faults',
    'services',
    'lambda',
    'resources',
    'feeds',
    'observe',
    'threads',
    'test-bolt',
  ],
  'infra/operate': ['state', 'doctor'],
  'infra/ui': ['assets', 'page', 'tasks', 'local', 'deployed'],
  'infra/cli': ['init', 'plan', 'run', 'status', 'commands'],
};
