#include "model/parts/selection.hpp"

#include <algorithm>
#include <set>

namespace clwhy::model {
namespace {

constexpr size_t builds_kept = 4, other_calls_kept = 8;  // the latest, for each object
// The recorder stores each source only once, so a program that is made again needs the old one.
constexpr uint64_t code_bytes_kept = 16 << 20;

bool counts_references(const Call& call) {
  return call.action() == Action::retain || call.action() == Action::release;
}

// False if it was set already.
bool set_flag(std::vector<bool>& flags, size_t index) {
  if (index >= flags.size() || flags[index]) return false;
  return flags[index] = true;
}

bool has_flag(const std::vector<bool>& flags, size_t index) {
  return index < flags.size() && flags[index];
}

}  // namespace

Selection::Selection(const Model& model, const Origins& origins, CallId end)
    : model_(model),
      origins_(origins),
      end_(std::min(end, CallId(model.calls.size()))),
      calls_(end_.index()),
      objects_(model.objects.size()),
      blobs_(model.blobs.size()),
      threads_(model.threads.size()),
      callbacks_(model.callbacks.size()),
      ranges_(model.ranges.size()),
      superseded_(model.objects.size()),
      first_kernels_(model.functions.size()) {
  for (size_t i = model.objects.size(); i-- > 0;)
    if (const Object& object = model.objects[ObjectId(i)]; object.type == Type::kernel)
      first_kernels_[object.detail] = ObjectId(i);
  pair_mappings();
}

void Selection::pair_mappings() {
  std::multimap<std::pair<ObjectId, uint64_t>, CommandId> open;
  for (const Command& command : model_.commands) {
    if (command.kind != CommandKind::map && command.kind != CommandKind::unmap) continue;
    if (command.call >= end_) break;
    const CommandId id = model_.commands.id_of(command);
    const Transfer transfer = model_.transfer(command.transfer());
    if (command.kind == CommandKind::map) {
      open.emplace(std::pair(transfer.src.memory, transfer.dst.offset), id);
      mappings_.emplace_hint(mappings_.end(), id, CommandId());
    } else if (const auto map = open.extract({transfer.dst.memory, transfer.src.offset})) {
      mappings_[mappings_[id] = map.mapped()] = id;
    }
  }
}

void Selection::keep(CallId id) {
  if (set_flag(calls_, id.index())) new_calls_.push_back(id);
}

void Selection::keep(CommandId id) {
  if (id) keep(model_.commands[id].call);
}

void Selection::keep(ObjectId id) {
  if (set_flag(objects_, id.index())) new_objects_.push_back(id);
}

void Selection::keep(BlobId id) { set_flag(blobs_, id.index()); }

void Selection::keep_callback(size_t row) {
  set_flag(callbacks_, row);
  keep(model_.callbacks[row].thread);
  keep(model_.callbacks[row].object);
}

void Selection::keep_range(size_t row) {
  set_flag(ranges_, row);
  keep(model_.ranges[row].thread);
}

void Selection::keep_arguments(ObjectId kernel) {
  keep(kernel);
  kernels_at_end_.push_back(kernel);
}

void Selection::keep_the_run() {
  keeps_the_run_ = true;
  for (const Object& object : model_.objects)
    if (object.type == Type::platform || (object.type == Type::device && !object.created))
      keep(model_.objects.id_of(object));
  uint64_t bytes = 0;
  for (size_t i = model_.blobs.size(); i-- > 0 && bytes < code_bytes_kept;) {
    const Blob& blob = model_.blobs[BlobId(i)];
    // The newest may be a source whose call is yet to come.
    if (!blob.is_code && (blob.bytes.empty() || i + 64 < model_.blobs.size())) continue;
    keep(BlobId(i));
    bytes += blob.bytes.size();
  }
}

void Selection::leave_open(CommandId id, bool is_detached) {
  const Command& command = model_.commands[id];
  open_commands_.emplace(id, is_detached);
  keep(id);
  keep(command.flushed_by);
}

void Selection::keep_needs_of(CallId id) {
  const Call& call = model_.calls[id];
  keep(call.thread);
  if (call.has_command) return keep_needs_of(call.command());
  keep(call.object());
  for (auto use = std::ranges::lower_bound(origins_.uses, id, {}, &Origins::Use::call);
       use != origins_.uses.end() && use->call == id; ++use)
    keep(use->object);
}

void Selection::keep_needs_of(CommandId id) {
  const Command& command = model_.commands[id];
  keep(command.queue);
  keep(command.completed_by);
  if (command.arguments) keep(model_.argument_sets[command.arguments].kernel);
  for (const Argument& argument : model_.arguments_of(id)) keep(argument.object);
  model_.for_each_memory(id, [&](ObjectId memory) { keep(memory); });
  if (const auto other = mappings_.find(id); other != mappings_.end()) keep(other->second);
}

void Selection::keep_needs_of(ObjectId id) {
  const Object& object = model_.objects[id];
  for (const CallId call : {object.created, object.released}) keep(call);
  keep(object.context);
  if (object.type == Type::mem) {
    keep(model_.memory(id).parent);
  } else if (object.type == Type::event && object.created) {
    const Command& command = model_.commands[model_.command_of_event(id)];
    if (command.kind == CommandKind::user_event) keep(command.completed_by);
  } else if (object.type == Type::kernel) {
    const Function& function = model_.functions[model_.function_of_kernel(id)];
    keep(function.program);
    keep(function.build);
    keep(first_kernels_[object.detail]);
  } else if (object.type == Type::program) {
    const Program& program = model_.program(id);
    keep(program.built_from);
    keep(program.built_by);
    for (const BlobId code : program.code) keep(code);
    for (const Program::Build& build :
         std::span(program.builds).last(std::min(program.builds.size(), builds_kept))) {
      keep(build.call);
      for (const Program::Header& header : build.headers) keep(header.blob);
    }
  }
}

// From the end backwards: the value of each argument at each kept launch, and the latest calls that
// changed a kept object in some other way.
void Selection::keep_settings() {
  // For each kernel that is launched later: the arguments whose value is already kept.
  std::unordered_map<ObjectId, std::set<uint32_t>> wanted;
  std::vector<uint32_t> missing(objects_.size());  // at most so many, to spare a look at `wanted`
  const auto want = [&](ObjectId kernel) {
    if (!kernel || model_.objects[kernel].type != Type::kernel) return;
    wanted[kernel].clear();
    missing[kernel.index()] =
        model_.functions[model_.function_of_kernel(kernel)].parameter_count.value_or(UINT32_MAX);
  };
  std::ranges::for_each(kernels_at_end_, want);
  std::unordered_map<ObjectId, size_t> others;
  const auto* use = origins_.uses.data() + origins_.uses.size();
  for (size_t i = end_.index(); i-- > 0;) {
    const CallId id(i);
    const Call& call = model_.calls[id];
    if (call.has_command) {
      if (const ArgumentsId set =
              calls_[i] ? model_.commands[call.command()].arguments : ArgumentsId())
        want(model_.argument_sets[set].kernel);
      continue;
    }
    const Action action = call.action();
    if (!call.object() || call.status) continue;
    if (action == Action::other && keeps(call.object()) &&
        others[call.object()]++ < other_calls_kept)
      keep(id);
    const bool is_clone = call.api == Api::clCloneKernel && calls_[i];
    if (!is_clone && (action != Action::set_argument || !missing[call.object().index()])) continue;
    while (use != origins_.uses.data() && use[-1].call >= id) use--;
    if (use == origins_.uses.data() + origins_.uses.size() || use->call != id) continue;
    if (is_clone) {
      want(use->object);
    } else if (!call.returned || wanted[call.object()].insert(use->argument).second) {
      missing[call.object().index()] -= call.returned;
      keep(id);
    }
  }
}

// As many retains as it takes for each object to have its references at the call `first_`.
void Selection::keep_references() {
  struct Count {
    std::vector<CallId> held;
    size_t kept_retains = 0;
  };
  std::unordered_map<ObjectId, Count> counts;
  const auto add = [&](CallId id) {
    calls_[id.index()] = true;
    keep(model_.calls[id].thread);
  };
  for (const CallId id : IdRange<Call>(0, first_.index())) {
    const Call& call = model_.calls[id];
    if (!counts_references(call) || call.status || !keeps(call.object())) continue;
    auto& [held, kept_retains] = counts[call.object()];
    // One that is kept anyway, such as an open one, must not cancel out against another.
    if (calls_[id.index()]) {
      kept_retains += call.action() == Action::retain;
    } else if (call.action() == Action::retain) {
      held.push_back(id);
    } else if (!held.empty()) {
      held.pop_back();
    } else if (kept_retains) {
      kept_retains--;
      add(id);
    }
  }
  constexpr size_t most_references = 1 << 16;
  for (const auto& [object, count] : counts)
    std::ranges::for_each(std::span(count.held).first(std::min(count.held.size(), most_references)),
                          add);
}

void Selection::find_superseded() {
  for (const ObjectId id : model_.past.superseded) superseded_[id.index()] = true;
  std::unordered_map<uint64_t, ObjectId> released;
  for (const ObjectId id : model_.objects.ids()) {
    const Object& object = model_.objects[id];
    if (object.created && object.created >= end_) continue;
    if (const auto earlier = released.find(object.handle); earlier != released.end()) {
      superseded_[earlier->second.index()] = true;
      released.erase(earlier);
    }
    if (keeps(id) && object.released) released[object.handle] = id;
  }
}

void Selection::number_launches() {
  std::vector<uint64_t> counts(model_.kernel_names.size());
  const Past& past = model_.past;
  for (size_t i = 0; i < std::min(counts.size(), past.census.launches.size()); i++)
    counts[i] = past.census.launches[i].second;
  launch_numbers_ = past.launch_numbers;
  for (const CommandId id : IdRange<Command>(past.commands, model_.commands.size())) {
    const Command& command = model_.commands[id];
    if (!command.is_launch) continue;
    uint64_t& count = counts[model_.function_of(id)->name_index];
    if (has_flag(calls_, command.call.index())) launch_numbers_[id] = count + 1;
    count += command.kind == CommandKind::launch;
  }
}

void Selection::close(CallId first) {
  first_ = std::min(first, end_);
  for (const CallId id : IdRange<Call>(first_.index(), end_.index())) keep(id);
  for (bool has_settings = false; !new_calls_.empty() || !new_objects_.empty() || !has_settings;) {
    while (!new_calls_.empty() || !new_objects_.empty()) {
      for (const CallId id : std::exchange(new_calls_, {})) {
        has_settings &= !model_.calls[id].has_command && model_.calls[id].api != Api::clCloneKernel;
        keep_needs_of(id);
      }
      for (const ObjectId id : std::exchange(new_objects_, {})) keep_needs_of(id);
    }
    for (const Misuse& misuse : model_.misuses)
      if (has_flag(calls_, misuse.call.index())) keep(misuse.object);
    for (const ObjectId id : model_.objects.ids())
      if (const CallId created = model_.objects[id].created; has_flag(calls_, created.index())) {
        keep(id);
        made_by_[created] = id;
      }
    if (!std::exchange(has_settings, true)) keep_settings();
  }
  keep_references();
  find_superseded();
  number_launches();
}

trace::Remark Selection::remark_on(ObjectId id) const {
  const Type type = model_.objects[id].type;
  const bool has_number = type <= Type::mem || type == Type::program;
  return {has_number ? model_.number_of(id) : 0,
          has_flag(superseded_, id.index()) ? uint8_t{trace::Remark::superseded} : uint8_t{0}};
}

std::optional<trace::Remark> Selection::remark_on(const trace::Record& record,
                                                  Origin origin) const {
  using trace::Remark;
  const auto plain = [](bool is_kept) { return is_kept ? std::optional(Remark()) : std::nullopt; };
  switch (origin.kind) {
    case Origin::Kind::nothing: return std::nullopt;
    case Origin::Kind::run: return plain(keeps_the_run_);
    case Origin::Kind::blob: return plain(has_flag(blobs_, origin.row));
    case Origin::Kind::callback: return plain(has_flag(callbacks_, origin.row));
    case Origin::Kind::range: return plain(has_flag(ranges_, origin.row));
    case Origin::Kind::thread:
      if (!has_flag(threads_, origin.row)) return std::nullopt;
      return Remark{model_.threads[ThreadId(origin.row)].number};
    case Origin::Kind::object:
      if (!keeps(ObjectId(origin.row))) return std::nullopt;
      return remark_on(ObjectId(origin.row));
    case Origin::Kind::call: break;
  }
  const CallId id(origin.row);
  if (!has_flag(calls_, id.index())) return std::nullopt;
  if (const auto made = made_by_.find(id);
      record.kind == trace::Kind::call_return && made != made_by_.end())
    return remark_on(made->second);
  Remark remark;
  if (record.kind < trace::Kind::first_call) return remark;
  if (std::ranges::binary_search(model_.misuses, id, {}, &Misuse::call))
    remark.flags |= Remark::as_given;
  const CommandId command = model_.calls[id].command();
  if (const auto number = launch_numbers_.find(command); number != launch_numbers_.end())
    remark.label = number->second;
  if (!command || id >= first_) return remark;
  const auto open = open_commands_.find(command);
  if (open == open_commands_.end()) remark.flags |= Remark::retired;
  if (open == open_commands_.end() || open->second) remark.flags |= Remark::detached;
  return remark;
}

}  // namespace clwhy::model
