export { FileSpout, type FileSpoutOptions } from './sources/file/file-spout.js';
