export { FileSpout } from './sources/file/file-spout.js';
