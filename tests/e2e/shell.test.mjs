// Compares okayd's shell tokenizer with shfmt's parser, on generated lines.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { company, startService } from './lib/service.mjs';

const LINES = Number(process.env.OKAYD_SHELL_LINES ?? 1500);
let seed = Number(process.env.OKAYD_SEED ?? 1);
const roll = (sides) => (seed = (seed * 48271) % 2147483647) % sides;
const pick = (items) => items[roll(items.length)];

const PLAIN = ['ok', 'ok', 'ok', 'bad', 'x', '-l', 'a/b', '2>&1', '>/dev/null'];
const SEPARATORS = [';', '&&', '||', '|', '&', '\n', '|&'];
const ODD = [
  ...['\\', '\\\n', '\\\\', "'", '"', '`', '$(', ')', '(', '{', '}', '#', '$', '${', "$'", '<('],
  ...[
    '>',
    '<',
    '&>',
    '>&',
    '<<E',
    '\nE\n',
    '<<<',
    '=',
    'A=',
    '!',
    '*',
    '[',
    ']',
    '$((',
    '\r',
    '\t',
  ],
];

function word() {
  const inner = () =>
    Array.from({ length: roll(4) }, () => pick([...PLAIN, ...SEPARATORS, ...ODD, ' ']));
  const kind = roll(12);
  if (kind === 0) return `'${inner().join('')}'`;
  if (kind === 1) return `"${inner().join('')}"`;
  return kind === 2 ? pick(ODD) : pick(PLAIN);
}

function line() {
  const command = () =>
    Array.from({ length: roll(4) }, word).reduce(
      (text, next) => text + (roll(6) ? ' ' : '') + next,
      roll(8) ? 'ok ' : '',
    );
  return Array.from({ length: roll(3) }, command).reduce(
    (text, next) => text + pick(SEPARATORS) + next,
    command(),
  );
}

function* nodesOf(node) {
  if (node?.Type || node?.Op) yield node;
  if (typeof node === 'object')
    for (const child of Object.values(node ?? {})) yield* nodesOf(child);
}

const LITERAL = ['File', 'CallExpr', 'BinaryCmd', 'Lit', 'SglQuoted', 'DblQuoted'];
const textOf = (word) =>
  (word.Parts ?? [])
    .map((part) =>
      part.Type === 'Lit' ? part.Value.replaceAll(/\\\n?/g, '') : (part.Value ?? textOf(part)),
    )
    .join('');

/** Why shfmt finds that the line does more than run `ok` with literal words, or undefined. */
function objection(text) {
  const { status, stdout } = spawnSync('shfmt', ['-ln=bash', '--to-json'], { input: text });
  if (status !== 0) return 'a syntax error';
  for (const node of nodesOf(JSON.parse(stdout))) {
    if (!node.Type) {
      if (!['1', '2', '/dev/null'].includes(textOf(node.Word)) || node.Hdoc) return 'a redirection';
    } else if (!LITERAL.includes(node.Type) || node.Dollar || node.Assigns) {
      return node.Type;
    } else if (node.Type === 'CallExpr' && textOf(node.Args[0]) !== 'ok') {
      return `the command ${textOf(node.Args[0])}`;
    }
  }
}

test('a line is allowed only if shfmt finds nothing but allowed, literal commands in it', async (t) => {
  const rules = [{ when: { 'action.command': { runs: 'ok' } }, then: 'allow' }];
  const service = await startService(
    t,
    company({ actions: { sh: { risk: 'low', rules: [...rules, { then: 'deny' }] } } }),
  );
  let allowed = 0;
  for (let done = 0; done < LINES; done += 50) {
    const views = await Promise.all(
      Array.from({ length: 50 }, () =>
        service.agent.ask({ action: { type: 'sh', command: line() } }),
      ),
    );
    for (const { action } of views.filter(({ status }) => status === 'approved')) {
      assert.equal(objection(action.command), undefined, JSON.stringify(action.command));
      allowed++;
    }
  }
  assert(allowed > LINES / 5, `only ${allowed} lines were allowed`);
});
