// Packs files as a zip, without compression. The same files always give the same bytes.

const CRC_STEPS = Uint32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});
const [VERSION, UTF8_NAMES, FIRST_DAY] = [20, 0x800, 0x21];

/** @param {Uint8Array} bytes */
const crcOf = (bytes) => ~bytes.reduce((crc, byte) => (crc >>> 8) ^ CRC_STEPS[(crc ^ byte) & 0xff], -1);

/** Every field of a zip is one or two of these, the low one first. @param {number[]} words */
const packed = (words) => Uint8Array.from(words.flatMap((word) => [word & 0xff, (word >>> 8) & 0xff]));

/** @param {number} value */
const long = (value) => [value & 0xffff, value >>> 16];

/** The parts of the zip, for a Blob. @param {[string, Blob][]} files Each comes after its path. */
export async function zipOf(files) {
  const [contents, index] = /** @type {Uint8Array<ArrayBuffer>[][]} */ ([[], []]);
  let offset = 0;
  for (const [path, file] of files.toSorted(([a], [b]) => (a < b ? -1 : 1))) {
    const [name, data] = [new TextEncoder().encode(path), new Uint8Array(await file.arrayBuffer())];
    const size = long(data.length);
    const about = [VERSION, UTF8_NAMES, 0, 0, FIRST_DAY, ...long(crcOf(data)), ...size, ...size, name.length, 0];
    const header = packed([...long(0x04034b50), ...about]);
    contents.push(header, name, data);
    index.push(packed([...long(0x02014b50), VERSION, ...about, 0, 0, 0, ...long(0), ...long(offset)]), name);
    offset += header.length + name.length + data.length;
  }
  const indexSize = index.reduce((sum, part) => sum + part.length, 0);
  const end = packed([...long(0x06054b50), 0, 0, files.length, files.length, ...long(indexSize), ...long(offset), 0]);
  return [...contents, ...index, end];
}
