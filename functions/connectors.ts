export { FileSpout, type FileSpoutOptions } from './sources/file/file-spout.js';
export * from './sources/events/index.js';
export * from './sinks/index.js';
