const NEWLINE = 10;

export interface Line {
  readonly text: string;
  readonly truncated: boolean;
}

/** Cuts a stream of bytes into lines, and never holds more than `maxBytes` of one. */
export class LineSplitter {
  private pieces: Buffer[] = [];
  private length = 0;

  constructor(private readonly maxBytes: number) {}

  *push(chunk: Buffer): Generator<Line> {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (this.length === 0 && end - start <= this.maxBytes) {
        yield wholeLine(chunk.toString('utf8', start, end));
      } else {
        this.hold(chunk.subarray(start, end));
        yield this.take();
      }
      start = end + 1;
    }
    this.hold(chunk.subarray(start));
  }

  /** The last line, if it had no line ending. */
  end(): Line[] {
    return this.length > 0 ? [this.take()] : [];
  }

  private hold(piece: Buffer): void {
    const room = this.maxBytes - this.length;
    if (room > 0 && piece.length > 0) this.pieces.push(piece.subarray(0, room));
    this.length += piece.length;
  }

  private take(): Line {
    const bytes = Buffer.concat(this.pieces);
    const truncated = this.length > this.maxBytes;
    this.pieces = [];
    this.length = 0;
    // Decoding as a stream leaves out a character that the cut went through.
    return truncated
      ? { text: new TextDecoder().decode(bytes, { stream: true }), truncated }
      : wholeLine(bytes.toString());
  }
}

function wholeLine(text: string): Line {
  return { text: text.endsWith('\r') ? text.slice(0, -1) : text, truncated: false };
}
