const SHORTEST = 6;

/** The secret values that this process holds. Whoever learns one registers it here, once. */
export class Secrets {
  private readonly known = new Set<string>();

  /** Shorter values would match ordinary words, and are ignored. */
  add(value: string | null | undefined): void {
    if (value && value.length >= SHORTEST) this.known.add(value);
  }

  values(): readonly string[] {
    return [...this.known];
  }

  mask(text: string): string {
    return this.values().reduce((masked, value) => masked.replaceAll(value, '<redacted>'), text);
  }
}
