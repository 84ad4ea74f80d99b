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
