// Microsoft's debug files. The readers that exist need Windows, or an LLVM that may not share a
// process with a driver's. The offsets are those of LLVM's "The PDB File Format".
#include <map>
#include <optional>

#include "os/debug_info/code_view.hpp"
#include "os/debug_info/formats.hpp"
#include "text/paths.hpp"

namespace clwhy::os {
namespace {

// The file is a set of numbered streams, each scattered over blocks.
class Streams {
 public:
  explicit Streams(const std::string& path);
  Streams(const Streams&) = delete;
  std::string read(uint32_t stream, uint64_t most = UINT32_MAX);

 private:
  uint64_t list_size(uint64_t size) const { return (size + block_size_ - 1) / block_size_ * 4; }
  std::string gather(Bytes blocks, uint64_t size);

  PartialFile file_;
  uint64_t block_size_ = 0;
  std::string directory_;
  std::vector<std::pair<uint32_t, Bytes>> streams_;  // size and blocks
};

Streams::Streams(const std::string& path) : file_(path) {
  const std::string front = file_.read(0, 512);
  const Bytes header = Bytes(front).from(32);
  block_size_ = header.u32(0);
  // A file that was cut short has lost blocks from the middle of its streams.
  if (block_size_ < 512 || block_size_ * header.u32(8) > file_.size()) return;
  const std::string list = gather(header.from(20), list_size(header.u32(12)));
  directory_ = gather(Bytes(list), header.u32(12));
  Bytes left(directory_);
  const uint64_t count = left.take(4).u32(0);
  for (Bytes sizes = left.take(count * 4); !sizes.empty(); sizes.take(4)) {
    const uint32_t size = sizes.u32(0) == UINT32_MAX ? 0 : sizes.u32(0);
    streams_.emplace_back(size, left.take(list_size(size)));
  }
}

std::string Streams::gather(Bytes blocks, uint64_t size) {
  std::string bytes;
  while (!blocks.empty() && bytes.size() < std::min(size, file_.size()))
    file_.append(bytes, blocks.take(4).u32(0) * block_size_,
                 std::min(block_size_, size - bytes.size()));
  return bytes.size() == size ? std::move(bytes) : std::string();
}

std::string Streams::read(uint32_t stream, uint64_t most) {
  if (stream >= streams_.size()) return "";
  return gather(streams_[stream].second, std::min<uint64_t>(streams_[stream].first, most));
}

class PdbFile final : public Binary {
 public:
  explicit PdbFile(const std::string& path) : streams_(path) {
    const std::string info = streams_.read(info_stream, 28),
                      index = streams_.read(index_stream, 12);
    // The info stream has an age too, but tools that add to a PDB count that one up.
    if (info.size() == 28 && index.size() == 12) build_id_ = info.substr(12) + index.substr(8);
  }

  std::string build_id() const override { return build_id_; }
  std::string debug_link() const override { return ""; }
  bool has_lines() override {
    read_index();
    return std::ranges::any_of(objects_, &ObjectFile::lines_size);
  }
  std::vector<Frame> frames_at(uint64_t address) override;
  std::string function_at(uint64_t /*address*/) override { return ""; }  // frames_at() names them

 private:
  enum { info_stream = 1, type_stream, index_stream, id_stream };
  struct ObjectFile {
    uint32_t stream, symbols_size, old_lines_size, lines_size;
    std::string bytes;  // read when first needed
  };
  struct Contribution {
    code_view::Address address;
    uint32_t size, object;
  };

  void read_index();
  std::string read_strings();

  Streams streams_;
  std::string build_id_;
  std::optional<std::string> strings_;
  std::vector<ObjectFile> objects_;
  std::map<uint64_t, Contribution> contributions_;  // by address in the image
  std::optional<code_view::Records> ids_, types_;
};

// The info stream ends with a hash table from names to streams.
std::string PdbFile::read_strings() {
  const std::string info = streams_.read(info_stream);
  Bytes left = Bytes(info).from(28);
  const Bytes names = left.take(left.take(4).u32(0));
  const uint64_t count = left.take(8).u32(0);
  for (int bit_sets = 2; bit_sets--;) left.take(4 + uint64_t{left.u32(0)} * 4);
  for (Bytes entries = left.take(count * 8); !entries.empty(); entries.take(8))
    if (names.from(entries.u32(0), 8).text() == "/names")
      return streams_.read(entries.u32(4)).erase(0, 12);
  return "";
}

void PdbFile::read_index() {
  if (strings_) return;
  strings_ = read_strings();
  const std::string index = streams_.read(index_stream);
  Bytes left(index);
  const Bytes header = left.take(64);
  Bytes objects = left.take(header.u32(24)), parts = left.take(header.u32(28));
  for (const int unused : {32, 36, 40, 52}) left.take(header.u32(unused));
  // Code that was rearranged after linking, as in Windows itself, has other addresses.
  constexpr uint32_t address_map = 2 * 4, section_headers = 2 * 5, no_stream = 0xffff;
  if (left.u16(address_map) != no_stream) return;
  const std::string sections = streams_.read(left.u16(section_headers));

  while (!objects.empty()) {
    objects_.push_back({objects.u16(34), objects.u32(36), objects.u32(40), objects.u32(44)});
    size_t size = 64;
    for (int names = 2; names--;) size += objects.text(size).size() + 1;
    objects.take((size + 3) / 4 * 4);
  }
  constexpr uint32_t longer_entries = 0xeffe0000 + 20140516, holds_code = 0x20;
  for (const size_t size = parts.take(4).u32(0) == longer_entries ? 32 : 28; !parts.empty();) {
    const Bytes part = parts.take(size);
    const uint64_t section = Bytes(sections).u32((part.u16(0) - uint64_t{1}) * 40 + 12);
    if (section && part.u32(8) && part.u32(12) & holds_code && part.u16(16) < objects_.size())
      contributions_[section + part.u32(4)] = {
          {part.u16(0), part.u32(4)}, part.u32(8), part.u16(16)};
  }
}

std::vector<Frame> PdbFile::frames_at(uint64_t address) {
  read_index();
  auto found = contributions_.upper_bound(address);
  if (found == contributions_.begin()) return {};
  const auto& [start, part] = *--found;
  if (address - start >= part.size) return {};
  ObjectFile& object = objects_[part.object];
  if (object.bytes.empty()) object.bytes = streams_.read(object.stream);
  Bytes left(object.bytes);
  const Bytes symbols = left.take(object.symbols_size);

  std::vector<Frame> frames;
  for (const code_view::Place& place : code_view::places_at(
           {symbols, left.from(object.old_lines_size, object.lines_size)},
           {part.address.section, static_cast<uint32_t>(part.address.offset + address - start)})) {
    Frame& frame = *frames.emplace(frames.begin());
    if (place.line) frame.file = text::native_path(Bytes(*strings_).text(place.file));
    frame.line = frame.file.empty() ? 0 : place.line;
    if (place.inlined && !ids_) {
      ids_.emplace(streams_.read(id_stream));
      types_.emplace(streams_.read(type_stream));
    }
    frame.function = place.inlined ? code_view::name_of_inlined(place.inlined, *ids_, *types_)
                                   : code_view::plain_name(place.function);
  }
  return frames;
}

}  // namespace

std::unique_ptr<Binary> open_pdb(const std::string& path) {
  auto opened = std::make_unique<PdbFile>(path);
  return opened->build_id().empty() ? nullptr : std::move(opened);
}

}  // namespace clwhy::os
