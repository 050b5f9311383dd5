import { configWith } from '../../../vitest.config.js';

export default configWith({ include: ['test/**/*.browser.ts'] });
