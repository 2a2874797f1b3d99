// Counts the segments of an SMS.
const GSM_SINGLE = /[ -Z_a-z\n\r£¥èéùìòÇØøÅåΔΦΓΛΩΠΨΣΘΞÆæßÉ¤¡ÄÖÑÜ§¿äöñüà]/;
const GSM_DOUBLE = /[[\\\]^{|}~€\f]/;

const septetsOf = (character) =>
  GSM_SINGLE.test(character) ? 1 : GSM_DOUBLE.test(character) ? 2 : undefined;

/** A character of two units is never split between segments. */
function pack(sizes, alone, each) {
  if (sizes.reduce((sum, size) => sum + size, 0) <= alone) return 1;
  let segments = 1;
  let used = 0;
  for (const size of sizes) {
    if (used + size > each) {
      segments++;
      used = 0;
    }
    used += size;
  }
  return segments;
}

export function segmentsOf(text) {
  const septets = [...text].map(septetsOf);
  if (septets.every(Boolean)) return pack(septets, 160, 153);
  const units = [...text].map((character) => character.length);
  return pack(units, 70, 67);
}
