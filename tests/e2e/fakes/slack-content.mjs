// Extracts text, buttons and mentions from a Slack message or view.

/** Every object inside `value`, parents first. */
function objectsIn(value) {
  if (typeof value !== 'object' || value === null) return [];
  return [value, ...Object.values(value).flatMap(objectsIn)];
}

const partsOf = ({ title, blocks, submit, close }) => objectsIn([title, blocks, submit, close]);

function shownBy(part) {
  if (['plain_text', 'mrkdwn'].includes(part.type)) return part.text;
  if (part.type?.startsWith('rich_text_')) {
    return part.elements.map((run) => run.text ?? run.url ?? run.fallback).join('');
  }
  return part.initial_value;
}

/** All the text, with entities still escaped, starting with the notification text. */
export const textOf = (content) =>
  [content.text, ...partsOf(content).map(shownBy)].filter(Boolean).join('\n');

export const buttonsIn = (content) => partsOf(content).filter(({ type }) => type === 'button');

export const buttonsOf = (message) => buttonsIn(message).map((button) => button.text.text);

/** Lists content that Slack accepts but that would let an agent's text notify people. */
export function mentionRisksOf(content) {
  const markup = partsOf(content).filter(({ type }) => type === 'mrkdwn');
  const mentions = [content, ...markup].flatMap(
    ({ text }) => text?.match(/<(?:[@#]|!(?!date\^))[^>]*>?/g) ?? [],
  );
  return [
    ...markup.filter((each) => !each.verbatim).map(({ text }) => `not verbatim: ${text}`),
    ...mentions.map((mention) => `a live mention: ${mention}`),
  ];
}
