#include "report/html/particulars.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/describe.hpp"
#include "opencl/names.hpp"
#include "report/export/labels.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

constexpr size_t page_source_bytes = size_t{16} << 20;
constexpr size_t listed_entries = 8;

std::string frame_line(const model::Frame& frame) {
  const std::string place =
      frame.file.empty() ? frame.module : fmt::format("{}:{}", frame.file, frame.line);
  return frame.function.empty() ? place : fmt::format("{}  {}", frame.function, place);
}

template <class Entry>
std::string listed_argument(size_t size, Entry entry) {
  std::vector<std::string> entries;
  for (size_t i = 0; i < std::min(size, listed_entries); i++) entries.push_back(entry(i));
  if (size > listed_entries) entries.push_back(fmt::format("{} more", size - listed_entries));
  return "[" + text::join(entries, ", ") + "]";
}

// Empty for one that says nothing, such as the address of an output.
std::string call_argument_text(const model::Model& model, const model::CallDetail& detail,
                               const trace::Parameter& parameter) {
  using model::Type;
  const uint64_t raw = detail.argument(parameter.name);
  const auto named = [&model](model::ObjectId object) {
    return object ? model::name_object(model, object) : "no live object";
  };
  if (parameter.output || parameter.type == Type::error) return "";
  if (parameter.type == Type::integer) return std::to_string(static_cast<int64_t>(raw));
  if (parameter.type == Type::boolean) return raw ? "true" : "false";
  if (parameter.type == Type::flags && raw && trace::signature_of(detail.api).result == Type::mem)
    return opencl::mem_flags_name(raw);
  if (parameter.type == Type::flags && raw && trace::signature_of(detail.api).result == Type::queue)
    return opencl::queue_flags_name(raw);
  if (parameter.type == Type::flags) return fmt::format("{:#x}", raw);
  if (!raw) return "NULL";
  const auto input = detail.input(parameter.name);
  if (trace::is_handle(parameter.type) && !parameter.is_array())
    return named(detail.object(parameter.name));
  if (const auto objects = detail.object_list(parameter.name); !objects.empty())
    return listed_argument(objects.size(), [&](size_t i) { return named(objects[i]); });
  if (input && parameter.type == Type::string) return fmt::format("\"{}\"", *input);
  if (input && parameter.type == Type::size) {
    const trace::List sizes(*input);
    return listed_argument(sizes.size(), [&](size_t i) { return std::to_string(sizes[i]); });
  }
  return fmt::format("{:#x}", raw);
}

}  // namespace

Particulars::Particulars(const model::Model& model, Source source, Pack& pack)
    : model_(model),
      source_(source),
      pack_(pack),
      objects_(model.objects.size()),
      shapes_(model.shapes.size()),
      sets_(model.argument_sets.size(), -1) {
  pack_sites();
  pack_functions();
}

void Particulars::pack_sites() {
  PackedTable sites = pack_.table(viewer::tables::sites);
  for (const model::SiteId id : model_.sites.ids()) {
    std::vector<std::string> stack;
    for (const model::Frame& frame : model_.sites[id].frames) stack.push_back(frame_line(frame));
    stack.erase(std::unique(stack.begin(), stack.end()), stack.end());  // of a stripped library
    sites.add(pack_.string(model::describe_site(model_, id)),
              pack_.string(text::join(stack, "\n")));
  }
}

void Particulars::pack_functions() {
  PackedTable functions = pack_.table(viewer::tables::functions);
  std::map<model::ObjectId, uint32_t> sources;
  size_t bytes = 0;
  uint32_t newest = 0;
  for (const model::Function& function : model_.functions) {
    if (source_ == Source::left_out) {
      functions.add(pack_.string(function.name), 0, 0);
      continue;
    }
    const auto [source, is_new] = sources.try_emplace(function.program, 0);
    if (is_new && function.program) {
      const std::string text = model_.source_of(function.program);
      if (bytes + text.size() <= page_source_bytes) source->second = pack_.string(text);
      // A program that is built again has the same string.
      if (source->second > newest) bytes += text.size();
      newest = std::max(newest, source->second);
    }
    const auto* builds = function.program ? &model_.program(function.program).builds : nullptr;
    functions.add(pack_.string(function.name), source->second,
                  builds && !builds->empty() ? pack_.string(builds->back().options) : 0);
  }
}

uint32_t Particulars::subject(const model::Call& call) {
  if (call.command()) return pack_.string(command_label(model_, call.command()));
  if (!call.object()) return 0;
  uint32_t& known = objects_[call.object().index()];
  if (!known) known = pack_.string(model::describe_object(model_, call.object()));
  return known;
}

uint32_t Particulars::work(model::CommandId id) {
  const model::ShapeId shape = model_.commands[id].shape();
  if (!shape) return pack_.string(model::describe_command(model_, id));
  uint32_t& known = shapes_[shape.index()];
  if (!known) known = pack_.string(opencl::to_string(model_.shapes[shape].size));
  return known;
}

model::FunctionId Particulars::function(model::CommandId id) const {
  const model::ShapeId shape = model_.commands[id].shape();
  return shape ? model_.shapes[shape].function : model::FunctionId();
}

int32_t Particulars::arguments(model::CommandId id) {
  const model::Function* launched = model_.function_of(id);
  const model::ArgumentsId set = model_.commands[id].arguments;
  if (!launched || !set) return -1;
  int32_t& known = sets_[set.index()];
  if (known >= 0) return known;
  known = set_count_++;
  const auto values = model_.arguments_of(id);
  for (size_t i = 0; i < values.size(); i++) {
    using Kind = kernel::Parameter::Kind;
    const kernel::Parameter& parameter = launched->parameter(i);
    const bool is_pointer = parameter.kind == Kind::buffer || parameter.kind == Kind::local;
    const std::string name =
        parameter.name.empty()
            ? fmt::format("argument {}", i)
            : fmt::format("{}{} {}", parameter.type.name, is_pointer ? "*" : "", parameter.name);
    arguments_.add(known, pack_.string(text::trim(name)),
                   pack_.string(model::describe_argument(model_, *launched, i, values[i])));
  }
  return known;
}

void Particulars::add_notes(model::CallId id) {
  const auto note = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) notes_.add(id, pack_.string(name), pack_.string(value));
  };
  const model::Call& call = model_.calls[id];
  if (call.status) note("Meaning", std::string(opencl::error_meaning(call.status)));
  if (const model::Evidence* evidence = model_.evidence_of(id)) {
    if (evidence->cpu) note("CPU time", text::duration(*evidence->cpu));
    if (evidence->run_queue) note("Waited for a CPU", text::duration(*evidence->run_queue));
    if (evidence->thread_faults) note("Page faults", text::count(*evidence->thread_faults));
  }
  const model::CallDetail* detail = model_.detail(id);
  if (!detail) return;
  const trace::Signature& signature = trace::signature_of(call.api);
  for (size_t i = 0; i < signature.count; i++)
    if (source_ == Source::shown || signature.parameters[i].name != "options")
      note(signature.parameters[i].name,
           call_argument_text(model_, *detail, signature.parameters[i]));
}

}  // namespace clwhy::report
