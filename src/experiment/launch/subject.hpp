// One recorded launch, with all that it takes to run it by itself.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "experiment/engine/target.hpp"
#include "experiment/script/headers.hpp"
#include "model/model.hpp"

namespace clwhy::experiment {

// A buffer, image or allocation that holds the launch's arguments, or that they point into.
struct Store {
  model::ObjectId root;
  uint64_t size = 0;
  std::string name;  // "argument 0 (`y`)"
  bool is_image = false, read_only = true;
  unsigned float_bytes = 0;  // 4 or 8 if it holds nothing but floats or doubles
};

struct Subject {
  const model::Model& model;
  model::CommandId launch;
  uint64_t number = 0, launches = 0;  // among those of the kernel, from 1
  std::string kernel;
  opencl::WorkSize size;
  std::span<const model::Argument> arguments;
  model::Program::Origin origin{};
  // What was compiled: one unit, unless the program was linked. Without source, it has the binary.
  std::vector<BuildInput> units;
  std::string code, options;  // of all units and their headers, joined for searching
  std::string link_options;
  std::map<uint32_t, std::string_view> constants;  // that specialize IL, by id
  std::vector<Store> stores;
  bool follows_pointers = false;  // into allocations that are no arguments
  const model::Device* device = nullptr;
  Target recorded_target;
  std::optional<model::Duration> recorded_time;  // the median of launches of the same sizes

  bool has_source() const {
    return origin == model::Program::Origin::source || origin == model::Program::Origin::linked;
  }
  Target target(const std::string& typed) const {
    return {typed, recorded_target.recorded_device, recorded_target.workspace};
  }
};

// Without a `number`: the first launch of the sizes that took most time. Throws text::BadInput.
Subject find_subject(const model::Model& model, const std::string& kernel,
                     std::optional<uint64_t> number);

}  // namespace clwhy::experiment
