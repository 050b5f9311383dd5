// Worker threads load a topology from a module of its own.
import { wordCount } from './topologies.js';

export default wordCount();
