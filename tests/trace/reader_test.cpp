#include "random_trace.hpp"

namespace clwhy::trace {
namespace {

std::string refusal_of_path(const std::string& path) {
  try {
    ReadBack back;
    read(path, back);
  } catch (const Unreadable& error) {
    return error.what();
  }
  return "";
}

bool is_refused_as(std::string_view bytes, const char* cause) {
  return refusal_of_path(TemporaryTrace(bytes).path).find(cause) != std::string::npos;
}

template <class Header>
std::string header_bytes(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

std::string resealed(FrameHeader header) {
  header.header_crc = crc32_of(&header, offsetof(FrameHeader, header_crc));
  return header_bytes(header);
}

std::string frame_of(SegmentHeader header, std::string_view records, Mark mark = {}) {
  FrameBuilder frame;
  frame.add(header, records);
  return std::string(frame.finish(mark));
}

std::string one_record(uint64_t ticks, Kind kind = Kind::thread) {
  ChunkBuilder chunk;
  chunk.add(kind, ticks, {42});
  return std::string(chunk.bytes());
}

TEST(Reader, NamesWhatIsWrongWithAFile) {
  EXPECT_TRUE(is_refused_as("", "is empty"));
  EXPECT_TRUE(is_refused_as("{\"traceEvents\": []}", "is not a clwhy trace"));
  EXPECT_TRUE(
      is_refused_as(header_bytes(FileHeader{.version = format_version + 1}), "newer clwhy"));
  EXPECT_NE(refusal_of_path("/").find("is a folder"), std::string::npos);
  EXPECT_NE(refusal_of_path("/no/such").find("No such file"), std::string::npos);
  EXPECT_EQ(refusal_of_path(TemporaryTrace(file_of({})).path), "");
}

TEST(Reader, UsesZlibsChecksum) { EXPECT_EQ(crc32_of("123456789", 9), 0xCBF4'3926); }

TEST(Reader, MapsTicksBetweenMarks) {
  const ReadBack back = read_bytes(file_of(
      {frame_of({}, "", {1000, 50'000}), frame_of({1, 1}, one_record(1400), {3000, 51'000})}));
  EXPECT_EQ(back.streams.at(1).at(0).time_ns, 50'200);
}

TEST(Reader, SkipsFramesOfUnknownTypes) {
  FrameHeader header = frame_header(static_cast<Codec>(9), "future", 6, 1000);
  header.type = 77;
  const ReadBack back =
      read_bytes(file_of({resealed(header) + "future", frame_of({1, 1}, one_record(5))}));
  EXPECT_EQ(back.streams.at(1).size(), 1U);
  EXPECT_EQ(back.result.damaged_bytes(), 0U);
}

TEST(Reader, TakesAFrameBeyondTheLimitForDamage) {
  const std::string huge = resealed({.decoded_size = max_frame_size + 1});
  const ReadBack back = read_bytes(file_of({huge, frame_of({1, 1}, one_record(5))}));
  EXPECT_EQ(back.result.damaged_bytes(), huge.size());
  EXPECT_EQ(back.streams.at(1).size(), 1U);
}

TEST(Reader, RefusesAFileThatUnpacksToNoEnd) {
  const std::string claim = resealed({.codec = Codec::zstd, .decoded_size = max_frame_size});
  EXPECT_TRUE(is_refused_as(file_of(std::vector(52, "junk" + claim)), "would unpack to 4 GiB"));
  EXPECT_EQ(read_bytes(file_of(std::vector(51, claim))).streams.size(), 0U);
}

TEST(Reader, DropsTheOverlapOfARepeatedChunk) {
  ChunkBuilder chunk;
  chunk.add(Kind::thread, 1, {1});
  const std::string first = frame_of({1, 1}, chunk.bytes());
  chunk.add(Kind::thread, 2, {2});
  const ReadBack back = read_bytes(file_of({first, frame_of({1, 1}, chunk.bytes())}));
  ASSERT_EQ(back.streams.at(1).size(), 2U);
  EXPECT_EQ(back.streams.at(1)[1].words[0], 2U);
}

TEST(Reader, LimitsThreadsAtOnceButNotInAll) {
  const auto threads = [](Kind last) {
    std::vector<std::string> frames;
    FrameBuilder frame;
    const std::string record = one_record(1, last);
    for (uint64_t id = 1; id <= 51'000; id++) {
      frame.add({1, id}, record);
      if (id % 1000 == 0) frames.emplace_back(frame.finish({id, id}));
    }
    return file_of(frames);
  };
  EXPECT_TRUE(is_refused_as(threads(Kind::thread), "which is the limit"));
  EXPECT_EQ(read_bytes(threads(Kind::thread_end)).streams.size(), 51'000U);
}

TEST(Reader, CountsAMissingChunkAsAGap) {
  const ReadBack back =
      read_bytes(file_of({frame_of({1, 1, 0}, one_record(1)), frame_of({1, 1, 2}, one_record(2))}));
  EXPECT_EQ(back.result.gaps, 1U);
  EXPECT_EQ(back.streams.at(1).size(), 2U);
}

TEST(Reader, GivesNotesAppendedAfterACutFrame) {
  const std::string frame = frame_of({1, 1}, one_record(5));
  const TemporaryTrace trace(file_of({frame, frame.substr(0, frame.size() - 3)}));
  append_notes(trace.path, std::vector{one_record(9, Kind::symbol)});
  ReadBack back;
  EXPECT_EQ(read(trace.path, back).damaged_bytes(), frame.size() - 3);
  EXPECT_EQ(back.streams.at(0).at(0).kind, Kind::symbol);
}

}  // namespace
}  // namespace clwhy::trace
