// Parses the subset of TwiML that replies to an SMS.
const DOCUMENT =
  /^(?:<\?xml[^>]*\?>)?\s*(?:<Response\s*\/>|<Response>\s*(?:<Message>([^<]*)<\/Message>\s*)?<\/Response>)\s*$/;
const ENTITY = /&(?:(amp|lt|gt|quot|apos)|#(\d+)|#(x[\da-fA-F]+));/g;
const NAMED = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

const isIllegal = (character) => character < ' ' && !'\t\n\r'.includes(character);

/** Returns `{ text }`, or undefined if Twilio would reject the document. */
export function parseTwiml(xml) {
  const match = xml.match(DOCUMENT);
  if (!match || xml.replace(ENTITY, '').includes('&')) return undefined;
  const text = match[1]?.replace(ENTITY, (_, name, decimal, hex) =>
    name ? NAMED[name] : String.fromCodePoint(Number(decimal ?? `0${hex}`)),
  );
  return [...(text ?? '')].some(isIllegal) ? undefined : { text };
}
