// One execution environment: loads the bundle named on the command line and invokes it for each message.
import { pathToFileURL } from 'node:url';

const { handler } = await import(pathToFileURL(process.argv[2]).href);

process.on('message', ({ event, timeoutMs }) => {
  const endMs = Date.now() + timeoutMs;
  handler(event, { getRemainingTimeInMillis: () => endMs - Date.now() }).then(
    (response) => process.send({ response }),
    (error) => process.send({ error: error.stack }),
  );
});
process.on('disconnect', () => process.exit());
process.send('ready');
