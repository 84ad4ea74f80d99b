/** Reads fields and counted runs of bytes from git's output, holding one chunk at a time. */
export class ByteReader {
  private rest: Buffer = Buffer.alloc(0);

  constructor(private readonly chunks: AsyncGenerator<Buffer, void>) {}

  /** The bytes before the next `separator`, as Latin-1; null at the end of the output. */
  async field(separator: '\0' | '\n'): Promise<string | null> {
    let field = '';
    while (await this.fill()) {
      const end = this.rest.indexOf(separator);
      field += this.rest.toString('latin1', 0, end < 0 ? undefined : end);
      this.rest = this.rest.subarray(end < 0 ? this.rest.length : end + 1);
      if (end >= 0) return field;
    }
    return field || null;
  }

  async *take(count: number): AsyncGenerator<Buffer, void> {
    for (let left = count; left > 0;) {
      if (!(await this.fill())) throw new Error('The output of git ended in the middle of an object.');
      const piece = this.rest.subarray(0, left);
      this.rest = this.rest.subarray(piece.length);
      left -= piece.length;
      yield piece;
    }
  }

  async close(): Promise<void> {
    await this.chunks.return();
  }

  private async fill(): Promise<boolean> {
    if (this.rest.length === 0) this.rest = (await this.chunks.next()).value ?? this.rest;
    return this.rest.length > 0;
  }
}
