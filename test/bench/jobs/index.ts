export { bareSpeed, localSpeed } from './speed.js';
export { billAtFullLoad, billWhenIdle, coldLoad } from './bills.js';
export { cloudModel } from './cloud-model.js';
export { emitMemory, roundTrips, stepTime } from './steps.js';
export { plainAtFullLoad, plainAtRate } from './plain.js';
export { listAppends, rescaleModel, topTen } from './growth.js';
export { oneFunctionAtRate } from './one-function.js';
export { everydayAtRate, wordsAtRate } from './rates.js';
