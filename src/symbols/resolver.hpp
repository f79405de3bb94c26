// Finds a recorded module's files on this machine, and turns its return addresses into frames.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "symbols/frame.hpp"

namespace clwhy::symbols {

struct ModuleName {
  std::string path, build_id;  // on the recording machine; raw bytes
  auto operator<=>(const ModuleName&) const = default;
};

struct MissingModule {
  std::string path;
  std::string other_build;  // a file of that name that is not the recorded one, if any
};

class Resolver {
 public:
  // A sysroot is a copy of the recording machine's files, or any folder with its binaries below it.
  explicit Resolver(std::vector<std::string> sysroots = {});
  ~Resolver();

  // At least one frame, innermost first.
  const std::vector<Frame>& frames_at(const ModuleName& module, uint64_t return_address);
  const std::vector<MissingModule>& missing() const { return missing_; }

 private:
  struct Module;
  void find_files(const ModuleName& name, Module& module);
  std::vector<std::string> files_named(const std::vector<std::string>& names);

  std::vector<std::string> sysroots_;
  std::multimap<std::string, std::string> files_in_sysroots_;  // by name; filled when first needed
  bool sysroots_are_listed_ = false;
  std::map<ModuleName, std::unique_ptr<Module>> modules_;
  std::vector<MissingModule> missing_;
};

}  // namespace clwhy::symbols
