// Reads what src/report/html/pack.hpp writes.

import type {Tables} from './content';

// Every current browser has it, but the DOM types of TypeScript 4.8 do not.
declare const DecompressionStream: new (format: 'deflate') => TransformStream;

export type Column = Float64Array;

type AllTables = Tables&{strings: '+end'};
type Names<List extends string> = List extends `${infer First} ${infer Rest}` ? Names<First>|Names<Rest> :
    List extends `+${infer Name}` ? Name : List;
type Table<Name extends keyof AllTables> = Record<Names<AllTables[Name]>, Column>;

const utf8 = new TextDecoder('utf-8', {ignoreBOM: true});

class Reader {
  private at = 0;
  constructor(private readonly bytes: Uint8Array) {}

  get done(): boolean {
    return this.at >= this.bytes.length;
  }

  // Arithmetic, since times do not fit the 32 bits of a shift.
  varint(): number {
    let value = 0;
    for (let scale = 1;; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  sized(): Uint8Array {
    const size = this.varint();
    return this.bytes.subarray(this.at, this.at += size);
  }
}

interface Stored {
  bytes: Uint8Array;
  count: number;
  steps: boolean;
}

// Most of the time to open a large page is spent here, which is why Reader.varint is written out.
function decode({bytes, count, steps}: Stored): Column {
  const values = new Float64Array(count);
  for (let row = 0, at = 0, last = 0; row < count; row++) {
    const first = bytes[at++];
    let size = (first & 127) >> 1;
    for (let byte = first, scale = 64; byte & 128; scale *= 128) {
      byte = bytes[at++];
      size += (byte & 127) * scale;
    }
    values[row] = last + (first & 1 ? -size - 1 : size);
    if (steps) last = values[row];
  }
  return values;
}

export class Pack {
  readonly json: unknown;
  private readonly stored = new Map<string, Stored>();
  private readonly strings = new Map<number, string>();
  private readonly stringEnds = this.table('strings');

  static async inflate(base64: string): Promise<Pack> {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    const stream = new Response(bytes).body!.pipeThrough(new DecompressionStream('deflate'));
    return new Pack(new Uint8Array(await new Response(stream).arrayBuffer()));
  }

  private constructor(bytes: Uint8Array) {
    const reader = new Reader(bytes);
    this.json = JSON.parse(utf8.decode(reader.sized()));
    while (!reader.done) {
      const name = utf8.decode(reader.sized());
      const count = reader.varint();
      this.stored.set(name.replace('+', ''), {count, bytes: reader.sized(), steps: name[0] === '+'});
    }
  }

  /** Each column is decoded when it is first read: opening the page needs only a few. */
  table<Name extends keyof AllTables>(table: Name): Table<Name> {
    const columns = {} as Table<Name>;
    const load = (name: string): Column => {
      const value = decode(this.stored.get(`${table}.${name}`)!);
      Object.defineProperty(columns, name, {value});
      return value;
    };
    return Object.setPrototypeOf(columns, new Proxy({}, {get: (_, name) => load(String(name))}));
  }

  get stringCount(): number {
    return this.stringEnds.end.length;
  }

  string(index: number): string {
    let text = this.strings.get(index);
    if (text === undefined) {
      const ends = this.stringEnds.end;
      const {bytes} = this.stored.get('strings.bytes')!;
      text = utf8.decode(bytes.subarray(index ? ends[index - 1] : 0, ends[index]));
      this.strings.set(index, text);
    }
    return text;
  }
}
