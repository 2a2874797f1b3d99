// Adds countdowns, live updates and keyboard shortcuts. The inbox also works without this script.

const inbox = /** @type {HTMLElement} */ (document.getElementById('inbox'));
const rows = /** @type {HTMLElement} */ (document.getElementById('rows'));
const live = /** @type {HTMLElement} */ (document.getElementById('live'));
const { base, tab, now = '' } = inbox.dataset;
const clockOffset = Date.parse(now) - Date.now();
let cursor = Number(inbox.dataset.cursor);

const allRows = () => /** @type {HTMLElement[]} */ ([...rows.children]);
/** @param {HTMLElement} row */
const expiryOf = (row) => Date.parse(row.dataset.expires ?? '');
/** @param {Element | null | undefined} row */
const boxIn = (row) => row?.querySelector('input');

/**
 * Formats a duration with its two largest units, as the service does.
 * @param {number} seconds
 */
function describe(seconds) {
  const counts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(
    Math.floor,
  );
  const parts = counts.map((count, unit) => (count ? `${count}${'dhms'[unit]}` : ''));
  const first = parts.findIndex(Boolean);
  return first < 0 ? '0s' : parts.slice(first, first + 2).join('');
}

function countDown() {
  for (const row of allRows()) {
    const time = row.querySelector('time');
    if (!time) continue;
    const seconds = Math.max(expiryOf(row) - Date.now() - clockOffset, 0) / 1000;
    time.textContent = describe(seconds);
    row.classList.toggle('critical', seconds < 3600);
    row.classList.toggle('high', seconds >= 3600 && seconds < 4 * 3600);
  }
}

/**
 * Fetches this page's rows. With `id`, fetches only that request's row, if it belongs on this page.
 * @param {string} [id]
 */
async function fetchRows(id) {
  const url = new URL(location.href);
  if (id) url.searchParams.set('only', id);
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  const list = new DOMParser()
    .parseFromString(await response.text(), 'text/html')
    .getElementById('rows');
  if (!list) location.reload(); // The sign-in has ended.
  return /** @type {HTMLElement[]} */ ([...(list?.children ?? [])]);
}

/**
 * Inserts or replaces a row, in sort order. Its checkbox stays checked only if the request's
 * version has not changed.
 * @param {HTMLElement} row
 */
function place(row) {
  const old = document.getElementById(row.id);
  const [box, oldBox] = [boxIn(row), boxIn(old)];
  if (box && oldBox?.value === box.value) box.checked = oldBox.checked;
  const hadFocus = old?.contains(document.activeElement);
  old?.remove();
  const after = allRows().find((other) =>
    tab === 'history' ? other.id < row.id : expiryOf(other) > expiryOf(row),
  );
  rows.insertBefore(row, after ?? null);
  if (hadFocus) row.querySelector('a')?.focus();
}

/** @type {Set<string>} */
const changed = new Set();
let isUpdating = false;

async function update() {
  const ids = [...changed];
  changed.clear();
  // If the list has several pages, refetch all rows: only the service knows where this page ends.
  const isPaged =
    document.getElementById('more') || new URLSearchParams(location.search).has('after');
  const isWhole = isPaged || ids.length > 3;
  const fresh = isWhole
    ? await fetchRows()
    : (await Promise.all(ids.map((id) => fetchRows(id)))).flat();
  for (const row of allRows()) {
    if ((isWhole || ids.includes(row.id)) && !fresh.some(({ id }) => id === row.id)) row.remove();
  }
  fresh.forEach(place);
  countDown();
  if (isWhole) await new Promise((resolve) => setTimeout(resolve, 1000));
}

/** @param {string} id */
async function noteChange(id) {
  changed.add(id);
  if (isUpdating) return;
  isUpdating = true;
  try {
    while (changed.size) await update();
  } catch {
    live.textContent = 'This list may be out of date. Reload it.';
  }
  isUpdating = false;
}

function listen(pause = 500) {
  const socket = new WebSocket(`${location.origin.replace('http', 'ws')}${base}/v1/socket`);
  socket.onopen = () => socket.send(JSON.stringify({ op: 'subscribe', after: cursor }));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.error) return location.reload();
    ({ cursor } = message);
    pause = 500;
    live.textContent = 'Live';
    if (message.event) noteChange(message.request.id);
  };
  socket.onclose = ({ code }) => {
    if (code === 1008) return location.reload();
    live.textContent = 'Reconnecting…';
    // A refused handshake looks like an outage, so fetch the page to see if the sign-in has ended.
    fetchRows('none').catch(() => {});
    setTimeout(listen, pause, Math.min(pause * 2, 15000));
  };
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    target.matches('input[type=search], select')
  )
    return;
  const list = allRows();
  const at = list.findIndex((row) => row.contains(target));
  if (event.key === 'j') list[at + 1]?.querySelector('a')?.focus();
  else if (event.key === 'k') list[at - 1]?.querySelector('a')?.focus();
  else if (event.key === 'x') boxIn(list[at])?.click();
  else if (event.key === '/') /** @type {HTMLElement} */ (inbox.querySelector('[name=q]')).focus();
  else return;
  event.preventDefault();
}

document.addEventListener('keydown', onKey);
document.getElementById('keys')?.removeAttribute('hidden');
setInterval(countDown, 1000);
listen();
