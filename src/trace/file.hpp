// The layout of a trace file. Needs no library, so a recorder without a collector can write one.
//
//   file     FileHeader frame*
//   frame    FrameHeader, then `stored_size` bytes that decode to a batch
//   batch    varint mark_ticks, varint mark_ns, segment*
//   segment  varint process, stream, chunk, offset, size; then `size` bytes of whole records
//
// Records carry ticks of any steady counter. A mark pairs a reading of it with CLOCK_MONOTONIC,
// and promises that each record published before it is in this frame or an earlier one. A mark of
// zeros promises nothing. The first frame has a mark that precedes every record.
//
// Streams and processes count from 1 in a trace, and chunks from 0 in a stream; `offset` is where
// the segment lies in its chunk. A reader drops bytes that it already has, so recovery may write
// them again. On stream 0, each segment stands alone as a chunk.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "trace/encoder.hpp"

namespace clwhy::trace {

static_assert(std::endian::native == std::endian::little, "traces are little-endian");

// Goes up only for a change that older readers cannot skip. A file has the lowest that describes
// it: 2 if a `beginning` frame stands for its first batches, and otherwise 1.
inline constexpr uint32_t format_version = 2;
inline constexpr size_t max_frame_size = size_t{80} << 20;  // stored or decoded

struct FileHeader {
  char magic[8] = {'\x89', 'c', 'l', 'w', 'h', 'y', '\r', '\n'};
  uint32_t version = 1;
  uint32_t run = 0;  // random; names the pool from which an unfinished trace can be recovered
};

enum class Codec : uint16_t { none, zstd };

struct FrameHeader {
  static constexpr uint32_t sync_word = 0xF7A3'77C1;  // lets a reader find the frame after damage
  // Readers skip other types. See checkpoint.hpp for the last two.
  static constexpr uint16_t batch = 1, checkpoint = 2, beginning = 3;

  uint32_t sync = sync_word;
  uint16_t type = batch;
  Codec codec = Codec::none;
  uint32_t stored_size = 0;
  uint32_t decoded_size = 0;
  uint32_t body_crc = 0;
  uint32_t header_crc = 0;  // of the fields above
};

struct Mark {
  uint64_t ticks = 0, ns = 0;
};

struct SegmentHeader {
  uint64_t process = 0, stream = 0, chunk = 0, offset = 0, size = 0;
};
inline constexpr size_t max_mark_size = 2 * max_varint, max_segment_head = 5 * max_varint;

inline uint8_t* put_mark(uint8_t* out, Mark mark) {
  return put_varint(put_varint(out, mark.ticks), mark.ns);
}

inline uint8_t* put_segment_head(uint8_t* out, const SegmentHeader& head) {
  for (const uint64_t field : {head.process, head.stream, head.chunk, head.offset, head.size})
    out = put_varint(out, field);
  return out;
}

// zlib's CRC-32, eight bytes at a time.
inline uint32_t crc32_of(const void* data, size_t size) {
  static constexpr auto tables = [] {
    std::array<std::array<uint32_t, 256>, 8> made{};
    for (uint32_t byte = 0; byte < 256; byte++) {
      uint32_t crc = byte;
      for (auto& table : made) {
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB8'8320 : 0);
        table[byte] = crc;
      }
    }
    return made;
  }();
  const auto* at = static_cast<const uint8_t*>(data);
  uint32_t crc = ~0U;
  for (; size >= 8; at += 8, size -= 8) {
    uint64_t word;
    std::memcpy(&word, at, 8);
    word ^= crc;
    crc = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) crc ^= tables[7 - i][word >> 8 * i & 0xFF];
  }
  for (; size; size--) crc = crc >> 8 ^ tables[0][(crc ^ *at++) & 0xFF];
  return ~crc;
}

inline FrameHeader frame_header(Codec codec, const void* stored, size_t stored_size,
                                size_t decoded_size, uint16_t type = FrameHeader::batch) {
  FrameHeader header;
  header.type = type;
  header.codec = codec;
  header.stored_size = static_cast<uint32_t>(stored_size);
  header.decoded_size = static_cast<uint32_t>(decoded_size);
  header.body_crc = crc32_of(stored, stored_size);
  header.header_crc = crc32_of(&header, offsetof(FrameHeader, header_crc));
  return header;
}

}  // namespace clwhy::trace
