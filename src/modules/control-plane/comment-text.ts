import { looksGenerated } from '../portability/generated.js';
import { KEY_MARK, SECRET_MARK } from '../portability/spans.js';

const KEY_HEADER = /-{5}BEGIN [A-Z ]*PRIVATE KEY-{5}/g;
const TOKENS = [
  /\b[sr]k-[\w-]{16,}/g,
  /\bgh[oprsu]_[A-Za-z\d]{20,}/g,
  /\bxox[abprs]-[A-Za-z\d-]{10,}/g,
  /\bAKIA[A-Z\d]{16}\b/g,
  /\bAIza[\w-]{30,}/g,
  /\beyJ[\w-]{8,}(?:\.[\w-]{8,}){2}/g,
];
/** Each has what announces a credential, and then the value. */
const ANNOUNCED = [
  /(\bbearer[\s\p{Cc}]+)([\w.~+/=-]{20,})/giu,
  /((?:passw(?:or)?d|secret|token|(?:api|access|private)[_-]?key)[\s\p{Cc}]*[:=][\s\p{Cc}]*["']?)([\w+/=.-]{16,})/giu,
];
/** A path or a name: words with something between them. */
const NAME = /^[./]*[A-Za-z]{1,30}\d{0,3}(?:[./_-]+(?:[A-Za-z]{1,30}\d{0,3}|\d{1,4}))+[./]*$/;

/**
 * A redacted text as Taimen takes it for a comment. It refuses one for anything shaped like a credential, a sample
 * or a file's name too. A path or a name is kept, marked as code, and anything else is masked.
 */
export function acceptedAsComment(redacted: string): string {
  let text = redacted.replace(KEY_HEADER, KEY_MARK);
  for (const pattern of TOKENS) text = text.replace(pattern, SECRET_MARK);
  for (const pattern of ANNOUNCED)
    text = text.replace(pattern, (_whole, lead: string, value: string) =>
      NAME.test(value) && !looksGenerated(value) ? `${lead}\`${value}\`` : lead + SECRET_MARK,
    );
  return text;
}
