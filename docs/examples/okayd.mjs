// What the JavaScript examples share. Needs OKAYD_URL and OKAYD_KEY.

/** Throws on anything but success, so no error can pass for a yes. */
export async function call(path, body) {
  const response = await fetch(process.env.OKAYD_URL + path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${process.env.OKAYD_KEY}` },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export async function settled(view) {
  while (view.status === 'pending') view = await call(`/v1/requests/${view.id}?wait=30`);
  return view;
}

/** Runs the action that came back, which a person may have changed. Resolves with text for a model. */
export async function runIfApproved(view, run) {
  if (!view.token) return view.message;
  const { action } = await call('/v1/redeem', { token: view.token, action: view.action });
  const result = await run(action);
  await call(`/v1/requests/${view.id}/execution`, { status: 'succeeded', result });
  return result;
}
