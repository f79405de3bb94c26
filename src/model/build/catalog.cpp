#include "model/build/catalog.hpp"

#include "model/builds.hpp"
#include "trace/provisional.hpp"

namespace clwhy::model::build {
namespace {

// A blob's record does not say whether it is a source or captured data. Sources are not this large.
constexpr uint64_t max_source_size = uint64_t{64} << 20;

}  // namespace

Catalog::Catalog(Model& model, bool keep_data) : model_(model), keep_data_(keep_data) {
  function({}, "(unnamed)");
}

BlobId Catalog::blob(Hash hash, uint64_t size) {
  const auto [found, added] = blobs_.try_emplace(hash);
  if (added) found->second = model_.blobs.add({hash, size});
  return found->second;
}

BlobId Catalog::code(Hash hash, uint64_t size) {
  const BlobId id = blob(hash, size);
  model_.blobs[id].is_code = true;
  return id;
}

void Catalog::add_blob_part(const trace::Record& record) {
  using namespace trace::blob;
  Blob& whole = model_.blobs[blob({record[hash_low], record[hash_high]}, record[size])];
  const std::string_view part = record.payload.text(bytes);
  if (!keep_data_ && whole.size > max_source_size) return;
  if (record[offset] == whole.bytes.size() && part.size() <= whole.size - whole.bytes.size())
    whole.bytes += part;
}

void Catalog::add_content(const trace::Record& record, CallId call) {
  namespace content = trace::content;
  const BlobId id =
      blob({record[content::hash_low], record[content::hash_high]}, record[content::size]);
  if (!keep_data_ && !model_.blobs[id].is_code) std::string().swap(model_.blobs[id].bytes);
  if (!call) return;
  Content added{call,
                id,
                static_cast<content::Direction>(record[content::direction]),
                {},
                record[content::address]};
  if (record[content::crc] >> 32) added.crc = static_cast<uint32_t>(record[content::crc]);
  Process& process = model_.processes[model_.threads[model_.calls[call].thread].process];
  (added.direction == content::provisional ? process.provisional_contents : model_.contents)
      .push_back(added);
}

uint32_t Catalog::name_index(std::string_view name) {
  const auto [named, new_name] =
      names_.try_emplace(std::string(name), static_cast<uint32_t>(names_.size()));
  if (new_name) model_.kernel_names.emplace_back(name);
  return named->second;
}

FunctionId Catalog::function(ObjectId program, std::string_view name) {
  const uint32_t index = name_index(name);
  static const Program::Build unbuilt;
  const Program::Build* latest = build_before(model_, program);
  const Program::Build& build = latest ? *latest : unbuilt;
  std::string inputs = build.options;
  for (const Program::Header& header : build.headers)
    inputs += '\0' + std::to_string(header.blob.index());
  const auto [found, added] = functions_.try_emplace({program, index, inputs});
  if (added)
    found->second =
        model_.functions.add({std::string(name), index, program, build.options, build.call});
  return found->second;
}

void Catalog::add_binaries(ObjectId id, const std::vector<uint64_t>& blobs) {
  const Program& program = model_.program(id);
  const Program::Build* build = build_before(model_, id);
  std::pair origin(program.built_from, program.built_by);
  if (program.origin != Program::Origin::binary && build) origin = {id, build->call};
  for (size_t i = 0; origin.first && i + 2 < blobs.size(); i += 3)
    binaries_[{blobs[i], blobs[i + 1]}] = origin;
}

void Catalog::link_to_origin(Program& program) const {
  for (const BlobId code : program.code)
    if (const auto found = binaries_.find(model_.blobs[code].hash); found != binaries_.end())
      std::tie(program.built_from, program.built_by) = found->second;
}

}  // namespace clwhy::model::build
