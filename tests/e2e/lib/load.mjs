// Generates mixed load that retries through failures, and records every response for a final check.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from './process.mjs';
import { company, keyOf } from './service.mjs';

/** The configuration for `startLoad`. `callback` and `feed` are webhook sinks. */
export const loadConfig = (callback, feed) =>
  company({
    agents: { 'support-agent': { callback: callback.endpoint } },
    channels: { feed: feed.channel },
    via: ['feed'],
  });

export function startLoad(nodes, random, workers = 12) {
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const known = new Map(); // By request_id.
  let isOver = false;

  /** Retries on random nodes until one responds with something other than 503. */
  async function call(name, method, path, body) {
    for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(20)) {
      const answer = await pick(nodes)
        .call(method, path, { key: keyOf(name), body, signal: AbortSignal.timeout(2000) })
        .catch((error) => assert.ifError(error instanceof assert.AssertionError ? error : null));
      if (answer && answer.status !== 503) return answer;
    }
    assert.fail(`no node answered ${path}`);
  }

  async function cycle(request_id) {
    const scenario = pick([
      'approve',
      'approve',
      'modify',
      'reject',
      'race',
      'cancel',
      'expire',
      'allow',
    ]);
    const action = { type: scenario === 'allow' ? 'read_it' : 'pay', request_id };
    const { status, body: asked } = await call('support-agent', 'POST', '/v1/requests', {
      request_id,
      action,
      expires_in: scenario === 'expire' ? 1 : '1d',
    });
    assert(status < 300, JSON.stringify(asked));
    const outcome = { id: asked.id, scenario, statuses: new Set(), redeemed: 0 };
    known.set(request_id, outcome);
    const path = `/v1/requests/${asked.id}`;
    const note = ({ status, body }) =>
      status === 200 ? outcome.statuses.add(body.status) : assert.equal(status, 409, body.detail);
    const decide = (name, decision, more) =>
      call(name, 'POST', `${path}/decision`, { decision, version: 1, ...more }).then(note);
    if (scenario === 'race')
      await Promise.all([decide('lead', 'approve'), decide('second', 'reject')]);
    else if (scenario === 'cancel') note(await call('support-agent', 'POST', `${path}/cancel`, {}));
    else if (scenario === 'modify')
      await decide('lead', scenario, { changes: { 'action.edited': true } });
    else if (scenario === 'approve' || scenario === 'reject') await decide('lead', scenario);

    const { body: view } = await call('support-agent', 'GET', path);
    if (view.status !== 'pending') outcome.statuses.add(view.status);
    outcome.permit = view.token && { token: view.token, action: view.action };
    const redeem = (execution_id) =>
      call('support-agent', 'POST', '/v1/redeem', { ...outcome.permit, execution_id });
    if (view.token)
      outcome.redeemed = (await Promise.all(['a', 'b'].map(redeem))).filter(
        ({ status }) => status === 200,
      ).length;
  }

  const working = Promise.all(
    Array.from({ length: workers }, async (_, worker) => {
      for (let n = 0; !isOver; n++) await cycle(`${worker}-${n}`);
    }),
  );
  working.catch(() => (isOver = true));

  const EXPECTED_STATUS = {
    approve: /^approved$/,
    allow: /^approved$/,
    modify: /^modified$/,
    reject: /^rejected$/,
    race: /^(approved|rejected)$/,
    cancel: /^cancelled$/,
    expire: /^expired$/,
  };

  return {
    /** Resolves once `count` more requests have been acknowledged. */
    progress(count) {
      const goal = known.size + count;
      return until(() => isOver || known.size >= goal, 'more requests');
    },
    /**
     * Stops the load, and checks the final state against every earlier response. Returns the number
     * of requests.
     */
    async check(callback) {
      isOver = true;
      await working;
      await until(() => !nodes[0].query("SELECT 1 FROM requests WHERE status = 'pending'").length);
      assert.equal(nodes[0].query('SELECT count(*) AS n FROM requests')[0].n, known.size);
      for (const { id, scenario, statuses, permit, redeemed } of known.values()) {
        const { body: view } = await call('support-agent', 'GET', `/v1/requests/${id}`);
        assert.match(view.status, EXPECTED_STATUS[scenario]);
        assert.deepEqual([...statuses.add(view.status)], [view.status]);
        if (!permit) continue;
        assert.equal(redeemed, 1, `${id} was redeemed ${redeemed} times`);
        assert.equal((await call('support-agent', 'POST', '/v1/redeem', permit)).status, 409);
      }
      await until(
        () => new Set(callback.received.map(({ data }) => data.id)).size === known.size,
        'every callback',
      );
      const twice =
        "SELECT request FROM audit WHERE type IN ('closed', 'redeemed', 'submitted') GROUP BY request, type HAVING count(*) > 1";
      assert.deepEqual(nodes[0].query(twice), []);
      await nodes[0].verifyAuditLog();
      return known.size;
    },
  };
}
