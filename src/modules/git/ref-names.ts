const FORBIDDEN = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|^[/+-]|[/.]$/u;

/** Git's rules for a branch name. Names that read as an option, a refspec or a full ref are refused too. */
export function isBranchName(name: string): boolean {
  const reserved = ['', '@', 'HEAD'].includes(name) || name.startsWith('refs/');
  return !reserved && new TextEncoder().encode(name).length <= 240 && !FORBIDDEN.test(name);
}

export function isObjectId(text: string): boolean {
  return /^([\da-f]{40}|[\da-f]{64})$/.test(text) && /[^0]/.test(text);
}
