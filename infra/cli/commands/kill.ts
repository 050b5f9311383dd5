import { TopologyError } from '../../../shared/base/errors.js';
import { counted, duration } from '../../common/text.js';
import { deactivate } from '../../operate/activation.js';
import { countLetters } from '../../operate/dead-letters.js';
import { defaultPatience, drain } from '../../operate/drain.js';
import { titleOf, type Deployed } from '../../operate/find-topology.js';
import { deleteStack, surveyStack, type Survey } from '../../operate/stack.js';
import { AWS_FLAGS, deployedOf } from '../aws-flags.js';
import type { Command, Given } from '../command.js';
import { confirm, YES_FLAG } from '../confirm.js';
import { durationMsOf } from '../flag-values.js';
import { say } from '../output.js';
import { EXIT, UsageError } from '../program.js';

const MAX_NEIGHBOURS_NAMED = 20;

function neighboursOf({ topologies, others }: Survey): string[] {
  const all = [...topologies.slice(1).map(({ name, id }) => `the topology "${name}" (${id})`), ...others];
  const rest = all.length - MAX_NEIGHBOURS_NAMED;
  return rest > 0 ? [...all.slice(0, MAX_NEIGHBOURS_NAMED), `and ${rest} more`] : all;
}

function consequencesOf(topology: Deployed, survey: Survey | undefined, given: Given): string[] {
  const draining = `This deactivates and drains ${titleOf(topology)} in ${topology.region}. Its open windows fire early.`;
  if (!survey) return [draining];
  const neighbours = neighboursOf(survey);
  if (neighbours.length > 0 && !given.has('whole-stack')) {
    throw new TopologyError(
      `Deleting stack ${topology.stack.StackName} would also take ${neighbours.join(', ')}. Nothing was changed. ` +
        'To remove this topology alone, drain it with --keep-stack, take it out of your CDK app and deploy. ' +
        'To delete everything, add --whole-stack.',
    );
  }
  const notified = survey.topologies
    .flatMap(({ plan }) => plan.components)
    .filter(({ trigger }) => trigger?.type === 's3' || trigger?.type === 'eventbridge');
  return [
    draining,
    'It then deletes the stack, with its queues, logs and unfired timers.',
    ...neighbours.map((neighbour) => `  Also in the stack: ${neighbour}`),
    ...notified.map(({ id }) => `Events that spout "${id}" has not yet read are lost.`),
    ...(survey.keepsState
      ? []
      : ['The state may be deleted too. To keep a copy, see: stormless state export']),
    ...(given.has('force') ? ['Dead letters, and tuples that do not finish in time, are lost.'] : []),
  ];
}

/** Why deleting the topology now would lose tuples, if it would. */
async function drainAndCheck(
  topology: Deployed,
  waitMs?: number,
  settleMs?: number,
): Promise<string | undefined> {
  const patience = defaultPatience(topology.plan, settleMs);
  const limitMs = waitMs ?? patience.waitMs;
  say(`Draining ${titleOf(topology)}, for up to ${duration(limitMs)}.`);
  const left = await drain(topology, { ...patience, waitMs: limitMs }, (work) => say(`  Waiting: ${work}.`));
  if (left) return `${titleOf(topology)} has not drained: ${left}. Run this again, or give a longer --wait.`;
  const letters = await countLetters(topology);
  if (letters === 0) return undefined;
  return `${titleOf(topology)} has ${counted(letters, 'dead letter')}. Save, redrive or purge them with "stormless dlq".`;
}

export const command: Command = {
  operands: ['NAME'],
  flags: {
    wait: {
      short: 'w',
      value: 'DURATION',
      help: 'The longest drain. By default enough for a tuple to run out of retries',
    },
    settle: {
      value: 'DURATION',
      help: "The pause between looks at empty queues, as SQS's counts lag. By default 1m or more",
    },
    force: { help: 'Go on even if the drain does not finish or dead letters remain' },
    'whole-stack': { help: 'Delete the stack even if it holds other topologies or resources' },
    'keep-stack': { help: 'Deactivate and drain, and delete nothing' },
    yes: YES_FLAG,
    ...AWS_FLAGS,
  },
  async run([name], given) {
    const [waitMs, settleMs] = [durationMsOf(given, 'wait'), durationMsOf(given, 'settle')];
    if (given.has('keep-stack') && given.has('whole-stack'))
      throw new UsageError('Give --keep-stack or --whole-stack, not both.');
    const topology = await deployedOf(name, given);
    const survey = given.has('keep-stack') ? undefined : await surveyStack(topology);
    await confirm(given, consequencesOf(topology, survey, given));

    const topologies = survey?.topologies ?? [topology];
    for (const each of topologies) say(`Deactivating ${titleOf(each)}.`, ...(await deactivate(each)));
    for (const each of topologies) {
      const problem = await drainAndCheck(each, waitMs, settleMs);
      if (problem === undefined) continue;
      if (!given.has('force'))
        throw new TopologyError(
          `${problem} It is deactivated, and nothing was deleted. To lose them, add --force.`,
        );
      say(`${problem} Going on, because of --force.`);
    }
    if (!survey) {
      say('Done. Take the topology out of your CDK app and deploy.');
      return EXIT.ok;
    }
    const { stack, manifest } = topology;
    say(`Deleting stack ${stack.StackName}.`);
    await deleteStack(topology);
    const kept = survey.keepsState
      ? ` The state stays in table ${manifest.stateTable} and bucket ${manifest.bucket}.`
      : '';
    say(`Killed ${titleOf(topology)}.${kept}`);
    return EXIT.ok;
  },
};
