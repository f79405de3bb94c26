// Seeded traces, with the records that they should give back.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "trace/reader.hpp"
#include "trace/writer.hpp"

namespace clwhy::trace {

struct PlainRecord {
  Kind kind;
  int64_t time_ns;
  std::array<uint64_t, max_words> words;
  std::string text;
  bool operator==(const PlainRecord&) const = default;
};
using RecordsByStream = std::map<uint32_t, std::vector<PlainRecord>>;

struct ReadBack : Sink {
  void on_record(const Record& record) override {
    PlainRecord plain{record.kind, record.time_ns, {}, std::string(record.payload.text(7))};
    std::copy_n(record.words, max_words, plain.words.begin());
    in_order_of_time &= record.time_ns >= std::exchange(last_ns, record.time_ns);
    streams[record.stream].push_back(plain);
  }
  RecordsByStream streams;
  ReadResult result;
  int64_t last_ns = 0;
  bool in_order_of_time = true;
};

class TemporaryTrace {
 public:
  explicit TemporaryTrace(std::string_view bytes) {
    const int file = mkstemp(path.data());
    EXPECT_EQ(write(file, bytes.data(), bytes.size()), static_cast<ssize_t>(bytes.size()));
    close(file);
  }
  TemporaryTrace(const TemporaryTrace&) = delete;
  ~TemporaryTrace() { unlink(path.c_str()); }
  std::string path = testing::TempDir() + "trace-XXXXXX";
};

inline ReadBack read_bytes(std::string_view bytes) {
  ReadBack back;
  back.result = read(TemporaryTrace(bytes).path, back);
  return back;
}

inline std::string file_of(const std::vector<std::string>& frames) {
  std::string bytes(file_header_bytes());
  for (const std::string& frame : frames) bytes += frame;
  return bytes;
}

// Three streams, cut into chunks and segments at random. A tick is a nanosecond.
class RandomTrace {
 public:
  explicit RandomTrace(uint64_t seed) : random_(seed) {
    FrameBuilder frame;
    frames.emplace_back(frame.finish({now_, now_}));
    for (int frames_left = 12; frames_left; frames_left--) {
      for (uint64_t left = below(30); left; left--) add_record(1 + below(3));
      for (auto& [id, writer] : writers_) {
        frame.add({1, id, writer.chunks, writer.sent}, writer.chunk.bytes().substr(writer.sent));
        writer.sent = writer.chunk.bytes().size();
        if (writer.sent && below(3) == 0) writer = {.chunks = writer.chunks + 1};
      }
      now_++;
      frames.emplace_back(frame.finish({now_, now_}));
    }
  }

  uint64_t below(uint64_t bound) { return random_() % bound; }

  std::vector<std::string> frames;
  RecordsByStream expected;

 private:
  struct Writer {
    ChunkBuilder chunk;
    uint64_t chunks = 0, sent = 0;
  };

  void add_record(uint32_t stream) {
    // Kinds that no release knows, two of them sharing a slot, and the highest.
    constexpr uint16_t kinds[] = {200, 201, 200 + slot_count, UINT16_MAX};
    now_ += 1 + (random_() >> (24 + below(40)));
    PlainRecord record{static_cast<Kind>(kinds[below(4)]), static_cast<int64_t>(now_)};
    for (uint64_t& word : record.words) word = below(2) ? 0 : random_() >> below(64);
    if (below(3) == 0) record.text.assign(below(300), static_cast<char>(below(256)));
    const Attachment attachments[] = {{200, "from a later release"}, {7, record.text}};
    writers_[stream].chunk.add(record.kind, now_, record.words,
                               std::span(attachments, record.text.empty() ? 0 : 2));
    expected[stream].push_back(record);
  }

  std::mt19937_64 random_;
  uint64_t now_ = 1000;
  std::map<uint32_t, Writer> writers_;
};

}  // namespace clwhy::trace
