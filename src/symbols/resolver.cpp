#include "symbols/resolver.hpp"

#include <filesystem>
#include <utility>

#include "text/paths.hpp"
#include "text/words.hpp"

namespace clwhy::symbols {
namespace {

namespace fs = std::filesystem;

// Stops a sysroot of `/` from taking minutes.
constexpr size_t max_listed_files = 500'000;

std::string path_by_build_id(const std::string& build_id) {
  std::string path = "/usr/lib/debug/.build-id/";
  for (size_t i = 0; i < build_id.size(); i++) {
    const auto byte = static_cast<uint8_t>(build_id[i]);
    path += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    if (i == 0) path += '/';
  }
  return path + ".debug";
}

// Windows takes no heed of letter case. The build id tells namesakes apart.
std::string search_key(std::string_view path) { return text::lower_case(text::base_name(path)); }

std::string beside(std::string_view path, std::string_view name) {
  return std::string(path.substr(0, path.size() - text::base_name(path).size())).append(name);
}

}  // namespace

struct Resolver::Module {
  std::vector<std::unique_ptr<os::Binary>> files;  // all of the recorded build
  std::map<uint64_t, std::vector<Frame>> frames;
  std::string other_build;

  bool has_lines() { return !files.empty() && files.back()->has_lines(); }

  // What its debug file may be called.
  std::vector<std::string> debug_names(const ModuleName& name) const {
    if (const std::string link = files.empty() ? "" : files[0]->debug_link(); !link.empty())
      return {std::string(text::base_name(link))};
    const std::string own(text::base_name(name.path));
    return {own + ".debug", own.substr(0, own.rfind('.')) + ".pdb"};
  }

  // Takes the file if it is the recorded build, and then the debug file that it names.
  void consider(const std::string& path, const ModuleName& name, const std::string& root) {
    if (!take(path, name) || has_lines()) return;
    for (const std::string& link : debug_names(name)) {
      take(beside(path, link), name);
      take(beside(path, ".debug/" + link), name);
      take(root + "/usr/lib/debug" + beside(name.path, link), name);
    }
    // A PDB is named by its whole path.
    if (const std::string link = files[0]->debug_link(); link != text::base_name(link))
      for (const std::string& place : text::local_paths(link))
        if (!place.starts_with("\\\\")) take(place, name);  // no server is asked for it
  }

  bool take(const std::string& path, const ModuleName& name) {
    std::unique_ptr<os::Binary> file = has_lines() ? nullptr : os::Binary::open(path);
    if (!file) return false;
    if (file->build_id() != name.build_id && (files.empty() || !files[0]->has_checksum_of(path))) {
      other_build = path;
      return false;
    }
    files.push_back(std::move(file));
    return true;
  }

  std::vector<Frame> look_up(uint64_t return_address) {
    if (files.empty()) return {Frame{}};
    // The call is the instruction before; on ARM the lowest bit only marks Thumb code.
    const uint64_t address = (return_address & ~uint64_t{files[0]->is_arm()}) - 1;
    std::vector<Frame> found = files.back()->frames_at(address);
    if (files.size() > 1 && (found.empty() || !found[0].line))
      if (std::vector<Frame> own = files[0]->frames_at(address); !own.empty()) found = own;
    if (found.empty()) found.emplace_back();
    // Debug information leaves the namespace and class off the names of local functions.
    for (const auto& file : files)
      if (std::string name = file->function_at(address); !name.empty()) {
        found.back().function = std::move(name);
        break;
      }
    return found;
  }
};

Resolver::Resolver(std::vector<std::string> sysroots) : sysroots_(std::move(sysroots)) {}
Resolver::~Resolver() = default;

const std::vector<Frame>& Resolver::frames_at(const ModuleName& name, uint64_t return_address) {
  std::unique_ptr<Module>& module = modules_[name];
  if (!module) find_files(name, *(module = std::make_unique<Module>()));
  std::vector<Frame>& frames = module->frames[return_address];
  if (frames.empty()) {
    frames = module->look_up(return_address);
    for (Frame& frame : frames) frame.module = name.path;
  }
  return frames;
}

void Resolver::find_files(const ModuleName& name, Module& module) {
  if (name.path.empty()) return;  // code that was made at run time
  const auto search = [&](const std::string& root, const std::string& path) {
    module.consider(path, name, root);
    if (!name.build_id.empty()) module.take(root + path_by_build_id(name.build_id), name);
  };
  for (const std::string& root : sysroots_)
    search(root, root + "/" + text::without_drive(name.path));
  for (const std::string& path : text::local_paths(name.path)) search("", path);

  // Without a build id, nothing tells a namesake from the module.
  if (!module.has_lines() && (!name.build_id.empty() || module.files.empty())) {
    const auto namesakes = files_named({name.path, name.path + ".debug"});
    if (!name.build_id.empty() || namesakes.size() == 1)
      for (const std::string& path : namesakes) module.consider(path, name, "");
  }
  if (!module.has_lines() && !name.build_id.empty())
    for (const std::string& path : files_named(module.debug_names(name))) module.take(path, name);
  if (module.files.empty() || (!module.has_lines() && module.other_build.ends_with(".pdb")))
    missing_.push_back({name.path, module.other_build});
}

std::vector<std::string> Resolver::files_named(const std::vector<std::string>& names) {
  if (!std::exchange(sysroots_are_listed_, true))
    for (const std::string& root : sysroots_) {
      std::error_code error;
      // As plain chars, Windows's C++ library would not take it for UTF-8.
      fs::recursive_directory_iterator at(std::u8string(root.begin(), root.end()),
                                          fs::directory_options::skip_permission_denied, error);
      for (size_t left = max_listed_files; left && at != fs::end(at); left--, at.increment(error))
        files_in_sysroots_.emplace(search_key(at->path().string()), at->path().string());
    }
  std::vector<std::string> paths;
  for (const std::string& wanted : names)
    for (auto [at, end] = files_in_sysroots_.equal_range(search_key(wanted)); at != end; ++at)
      paths.push_back(at->second);
  return paths;
}

}  // namespace clwhy::symbols
