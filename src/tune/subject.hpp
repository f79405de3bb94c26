// The recorded launch that is being tuned.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "experiment/engine/target.hpp"
#include "model/model.hpp"
#include "opencl/source_scan.hpp"

namespace clwhy::replay::tune {

// A buffer, image or allocation that holds one or more of the launch's arguments.
struct Store {
  model::ObjectId root;
  uint64_t size = 0;
  std::string name;  // "argument 0 (`y`)"
  bool is_image = false, read_only = true;
  unsigned float_bytes = 0;  // 4 or 8 if it holds nothing but floats or doubles
};

struct BuildInput {
  std::string code, options;
};

struct Subject {
  const model::Model& model;
  model::CommandId launch;
  uint64_t number = 0, launches = 0;  // among those of the kernel, from 1
  std::string kernel;
  opencl::WorkSize size;
  std::span<const model::Argument> arguments;
  model::Program::Origin origin{};
  std::string code, options;  // `code` is source unless `origin` is binary or il
  // What a linked program was compiled from. `code` and `options` then join these, for scanning.
  std::vector<BuildInput> units;
  std::string link_options;
  std::map<uint32_t, std::string_view> constants;  // that specialize IL, by id
  std::vector<Store> stores;
  const model::Device* device = nullptr;
  std::optional<model::Duration> recorded_time;  // the median of launches of the same sizes

  bool has_source() const {
    return origin == model::Program::Origin::source || origin == model::Program::Origin::linked;
  }
  Target target(const std::string& typed) const {
    return target_of(model, device ? device->object : model::ObjectId(), typed);
  }
};

// Without a `number`: the first launch of the sizes that took most time. Throws text::BadInput.
Subject find_subject(const model::Model& model, const std::string& kernel,
                     std::optional<uint64_t> number);

}  // namespace clwhy::replay::tune
