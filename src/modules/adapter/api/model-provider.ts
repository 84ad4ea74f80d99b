/** A provider whose key comes from the environment. The CLI gets a stand-in, and the daemon's gateway adds the key. */
export interface ModelProvider {
  /** Names its entry in `turn.gateways`. */
  readonly name: string;
  /** The variables that may hold its key. With none of them set, the CLI goes to the provider by itself. */
  readonly keys: readonly string[];
  /** The CLI's base address for it. Null says that the CLI does not use these keys, which are then only withheld. */
  readonly url: string | null;
  /** A variable that outranks `url`. The CLI finds the gateway's address in it. */
  readonly urlVariable?: string;
  /** A variable with lines of `Name: value`. It is withheld, and the gateway sends those headers. */
  readonly headersVariable?: string;
  /** A file of certificate authorities that the CLI would trust, in place of `SSL_CERT_FILE`. */
  readonly authorities?: string;
}

export interface ModelGateway {
  /** On loopback. Give it to the CLI as the provider's base address. */
  readonly url: string;
  /** Where the gateway forwards to. */
  readonly providerUrl: string;
}

const USUAL_PROVIDERS = [
  {
    name: 'anthropic',
    keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    urlVariable: 'ANTHROPIC_BASE_URL',
  },
  { name: 'openai', keys: ['OPENAI_API_KEY'], urlVariable: 'OPENAI_BASE_URL' },
  { name: 'google', keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'], urlVariable: 'GOOGLE_GEMINI_BASE_URL' },
];

/**
 * The `providers` of an adapter that runs any program: those whose address the operator passes in its usual variable.
 * A program that is given none may not heed one, and would then send its stand-in to the provider.
 */
export function passedProviders({
  variables,
}: {
  readonly variables: Readonly<Record<string, string | undefined>>;
}): ModelProvider[] {
  return USUAL_PROVIDERS.flatMap((provider) => {
    const url = variables[provider.urlVariable]?.trim();
    return url ? { ...provider, url } : [];
  });
}
