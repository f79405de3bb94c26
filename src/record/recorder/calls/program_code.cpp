#include "record/recorder/calls/program_code.hpp"

#include "record/recorder/support/own_work.hpp"

namespace clwhy::recorder {
namespace {

constexpr size_t max_code_pieces = 1 << 20;

// An array of pointers to bytes. Without a length, a piece of text ends at its NUL.
struct CodePieces {
  ReadableMemory& readable;
  size_t count;
  const char* const* pieces;
  const size_t* lengths;
  bool is_text;

  size_t length(size_t i) const {
    if (lengths && lengths[i]) return lengths[i];
    return is_text ? readable.string_length(pieces[i]) : 0;
  }

  bool are_readable() const {
    if (count > max_code_pieces || !readable.has(pieces, count * sizeof *pieces)) return false;
    if (lengths && !readable.has(lengths, count * sizeof *lengths)) return false;
    for (size_t i = 0; i < count; i++)
      if (!readable.has(pieces[i], length(i))) return false;
    return true;
  }
};

// Compiled code is large and of use to replay only.
void store_code(Stream& stream, const void* data, size_t size, bool is_text, uint64_t* entry) {
  const Hash hash = hash_of(data, size);
  if (is_text)
    stream.store_blob(hash, data, size);
  else if (settings().capture)
    stream.store_capture(hash, data, size);
  entry[0] = hash.low;
  entry[1] = hash.high;
  entry[2] = size;
}

bool store_each_piece(Stream& stream, const CodePieces& code, uint64_t* list) {
  if (!code.are_readable()) return false;
  for (size_t i = 0; i < code.count; i++)
    store_code(stream, code.pieces[i], code.length(i), code.is_text, list + i * words_per_blob);
  return true;
}

CodePieces source_pieces(const Call& call) {
  return {call.thread->readable, call.argument<size_t>(1), call.argument<const char* const*>(2),
          call.argument<size_t*>(3), true};
}

}  // namespace

String joined_source(const Call& call) {
  const CodePieces code = source_pieces(call);
  String source;
  for (size_t i = 0; i < code.count; i++) source += {code.pieces[i], code.length(i)};
  return source;
}

size_t blob_count(const Call& call) {
  const uint64_t count = call.api() == Api::clCreateProgramWithBinary ? call.given[1]
                         : call.api() == Api::clCompileProgram        ? call.given[4]
                                                                      : 1;
  return count <= max_code_pieces ? count : 0;
}

bool store_blobs(Call& call, int index, uint64_t* list) {
  const OwnWork work("storing a program's code");
  ReadableMemory& readable = call.thread->readable;
  Stream& stream = *call.stream;
  const auto* pieces = call.argument<const char* const*>(index);
  switch (call.api()) {
    case Api::clCreateProgramWithSource: {
      if (!source_pieces(call).are_readable()) return false;
      const String source = joined_source(call);
      if (!source.failed()) store_code(stream, source.c_str(), source.size(), true, list);
      return !source.failed();
    }
    case Api::clCreateProgramWithBinary:
      return store_each_piece(
          stream, {readable, blob_count(call), pieces, call.argument<size_t*>(3), false}, list);
    case Api::clCompileProgram:
      return store_each_piece(stream, {readable, blob_count(call), pieces, nullptr, true}, list);
    default: {
      const auto* il = call.argument<const char*>(index);
      const auto length = call.argument<size_t>(2);
      return store_each_piece(stream, {readable, 1, &il, &length, false}, list);
    }
  }
}

}  // namespace clwhy::recorder
