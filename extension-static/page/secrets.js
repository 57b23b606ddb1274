// Masks passwords, card numbers and one-time codes before they leave the page.

const MASK = '••••';
const SECRET_AUTOCOMPLETE = /password|cc-number|cc-csc|one-time-code/i;
const CODE_WORDS =
  /(?:one.?time|verification|security|authentication|authenticator|confirmation|login|sign.?in|sms|recovery|backup|\d.digit).?(?:code|password|pin)|passcode|\b(?:t?otp|2fa|mfa)\b|验证码|动态码|安全码|認証コード|bestätigungscode|code de (?:vérification|sécurité)|código de (?:verificación|verificação|seguridad)/i;
const SECRET_FIELD_WORDS =
  /pass(?:word|phrase|wd)|passwort|mot de passe|contraseña|密码|卡号|card.?(?:number|num|no\b)|\bcc.?num|\b(?:pwd|cvv2?|cvc2?|csc|pin)\b(?!.?code)/i;
const CARD_LIKE = /(?<![\d.])(?:2[2-7]|[3-6]\d)\d\d(?:[ \u00a0-]?\d){9,15}(?!\d)/g;
const CODE_LIKE = /(?<![\d.,:/$€£-])(?:\d{3}[ -]\d{3}|\d{4,8})(?![\d:/-]|[.,]\d)/g;
/** How far before a number the words that make it a code may stand. */
const CODE_WORDS_REACH = 24;
/** Shorter text turns up by chance. */
const SHORTEST_PRIVATE = 4;

/** A password stays one after the page's "show" button has made it a text field. @type {WeakSet<Element>} */
const knownSecrets = new WeakSet();

/** @param {string} digits */
function passesLuhn(digits) {
  const sum = [...digits].reverse().reduce((total, digit, at) => {
    const value = Number(digit) * (at % 2 ? 2 : 1);
    return total + (value > 9 ? value - 9 : value);
  }, 0);
  return sum % 10 === 0;
}

/** @param {string} before */
function endsInCodeWords(before) {
  const words = CODE_WORDS.exec(before.slice(-80));
  const gap = words && before.slice(-80).slice(words.index + words[0].length);
  // A booking's confirmation code is there to be read.
  return (
    gap !== null && !/^confirmation/i.test(words?.[0] ?? '') && gap.length <= CODE_WORDS_REACH && !/[.。\d]/.test(gap)
  );
}

/** A page may repeat a secret, or what the person typed during a handoff. @param {string} text */
function withoutPrivate(text) {
  for (const typed of globalThis.tabclawPrivate?.values() ?? []) {
    if (typed.length >= SHORTEST_PRIVATE) text = text.replaceAll(typed, MASK);
  }
  return text;
}

/** The fields that such text was typed into, and those that the page has copied it to. */
function privateFields() {
  if (!globalThis.tabclawPrivate?.size) return [];
  const fields = rootsBelow(document.documentElement).flatMap((root) => [...root.querySelectorAll('input,textarea')]);
  const copies = fields.filter((field) => isTextField(field) && withoutPrivate(field.value) !== field.value);
  return [...new Set([...globalThis.tabclawPrivate.keys(), ...copies])];
}

/** @param {string} text @param {Node} [node] where it stands, since the words before a code may be in another node */
function masked(text, node) {
  text = withoutPrivate(text);
  if (node && /^\s*\d{1,6}[\s-]*$/.test(text) && isPieceOfSecret(node)) return text.replace(/\d/g, '•');
  if (!/\d{3}/.test(text)) return text;
  return text
    .replace(CARD_LIKE, (found) => {
      const digits = found.replace(/\D/g, '');
      const isCardLength = digits.length >= 15 || (digits.length === 14 && digits[0] === '3');
      return isCardLength && passesLuhn(digits) ? `${MASK} ${digits.slice(-4)}` : found;
    })
    .replace(CODE_LIKE, (found, at, whole) => {
      const alone = node && whole.trim() === found;
      const before = alone
        ? (node.previousSibling ?? node.parentNode?.previousSibling)?.textContent
        : whole.slice(0, at);
      const after = alone
        ? (node.nextSibling ?? node.parentNode?.nextSibling)?.textContent
        : whole.slice(at + found.length);
      const named = /^\s*(?:is your|是您的|是你的)([^.。\d]{0,50})/i.exec(after ?? '')?.[1] ?? '';
      return endsInCodeWords(before ?? '') || CODE_WORDS.test(named) ? MASK : found;
    });
}

/** The row of one-character boxes that `field` is in, or none. @param {Element} field @returns {HTMLInputElement[]} */
function codeBoxes(field) {
  if (!(field instanceof HTMLInputElement) || field.maxLength !== 1) return [];
  for (const around of lineage(field).slice(1, 5)) {
    const boxes = [...around.querySelectorAll('input')].filter((input) => input.maxLength === 1);
    if (boxes.length >= 4) return boxes;
  }
  return [];
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function holdsSecret(field) {
  if (knownSecrets.has(field) || globalThis.tabclawPrivate?.has(field)) return true;
  if (['checkbox', 'radio', 'button', 'submit', 'reset', 'image', 'range', 'file', 'search'].includes(field.type))
    return false;
  const words = [
    ...['name', 'id', 'placeholder', 'aria-label'].map((name) => field.getAttribute(name) ?? ''),
    ...[...labelsOf(field), ...(field.ariaLabelledByElements ?? [])].map((label) => label.textContent?.slice(0, 80)),
  ]
    .join(' | ')
    .replace(/_|(?<=[a-z])(?=[A-Z])/g, ' ');
  const secret =
    field.type === 'password' ||
    SECRET_AUTOCOMPLETE.test(field.getAttribute('autocomplete') ?? '') ||
    SECRET_FIELD_WORDS.test(words) ||
    CODE_WORDS.test(words) ||
    codeBoxes(field).length > 0 ||
    !['', 'none'].includes(getComputedStyle(field).getPropertyValue('-webkit-text-security'));
  if (secret) knownSecrets.add(field);
  return secret;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function shownValue(field) {
  // Asked even of an empty field, so that it is known before the page changes its type.
  return holdsSecret(field) && field.value ? MASK : masked(field.value);
}

/** Whether these few digits are one group of a card number, or mirror a secret field. @param {Node} digits */
function isPieceOfSecret(digits) {
  let around = digits.parentElement;
  for (let level = 0; around && level < 4 && countChildren(around, 21) <= 20; level++, around = around.parentElement) {
    // Four figures in a table's row pass for a card one time in ten.
    const text = tagOf(around) === 'tr' ? undefined : shortTextOf(around, 4000)?.replace(/\s+/g, ' ');
    if (text === undefined || text.length > 120) break;
    if (masked(text).includes(`${MASK} `) && /\d{4}[ -]?\d{4}/.test(text)) return true;
    const field = level > 0 && around.querySelector('input');
    if (field && field.value && text.replace(/\D/g, '') === field.value && holdsSecret(field)) return true;
  }
  return false;
}
