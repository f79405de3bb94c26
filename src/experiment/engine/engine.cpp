#include "experiment/engine/engine.hpp"

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include "experiment/engine/invoke.hpp"
#include "experiment/script/relocation.hpp"
#include "os/memory.hpp"
#include "text/units.hpp"
#include "trace/file.hpp"

namespace clwhy::experiment {
namespace {

using std::chrono::microseconds;

uint64_t word_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <class T>
T* pointer_in(uint64_t word) {
  return reinterpret_cast<T*>(static_cast<uintptr_t>(word));
}

void CL_CALLBACK raise_flag(cl_event, cl_int, void* flag) {
  __atomic_store_n(static_cast<uint64_t*>(flag), 1, __ATOMIC_RELEASE);
}

// The other thread passed the turn before it made its call, and must get there first.
void let_enter(const StepResult& call) {
  while (call.state == StepResult::waiting) std::this_thread::yield();
  const auto deadline = std::chrono::steady_clock::now() + microseconds(1000);
  while (call.state != StepResult::done && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(microseconds(20));
}

// An allocation may be made while another lane moves data.
struct SharedAddresses : AddressMap {
  std::mutex mutex;
};

// Holds what the arguments of one call point at.
class Marshal {
 public:
  Marshal(const Script& script, uint64_t* values, SharedAddresses& addresses)
      : script_(script), values_(values), addresses_(addresses) {}

  uint64_t word(const Value& value, Type type = Type::nothing) {
    static const uint64_t junk[512] = {};
    switch (value.form) {
      case Value::Form::number: return value.number;
      case Value::Form::variable: return values_[value.index] + value.number;
      case Value::Form::address_of: return word_of(&values_[value.index]);
      case Value::Form::scalar: return keep(&value.number, sizeof value.number);
      case Value::Form::data: return data(value);
      case Value::Form::list: return list(value.items, type);
      case Value::Form::scratch: return keep(nullptr, value.number);
      case Value::Form::junk: return word_of(junk);
      case Value::Form::callback: return reinterpret_cast<uintptr_t>(&raise_flag);
    }
    return 0;
  }

 private:
  // Zeros follow the copy: they end a text or a property list, and pad what a damaged trace cut.
  uint64_t keep(const void* bytes, size_t size) {
    std::string& kept = kept_.emplace_back(size + 128, '\0');
    if (bytes) std::memcpy(kept.data(), bytes, size);
    return word_of(kept.data());
  }

  uint64_t data(const Value& value) {
    const std::string_view bytes = script_.data[value.index].bytes;
    const uint64_t copy = keep(bytes.data(), bytes.size());
    if (!value.holds_pointers()) return copy;
    const std::lock_guard lock(addresses_.mutex);
    addresses_.to_replay.apply({pointer_in<char>(copy), bytes.size()});
    return copy;
  }

  template <class T>
  uint64_t array_of(const std::vector<Value>& items) {
    std::vector<T> words;
    words.reserve(items.size());
    for (const Value& item : items) words.push_back(static_cast<T>(word(item)));
    return keep(words.data(), words.size() * sizeof(T));
  }

  uint64_t list(const std::vector<Value>& items, Type type) {
    if (type == Type::properties) return array_of<cl_properties>(items);
    if (type == Type::image_format || type == Type::u32) return array_of<cl_uint>(items);
    if (type != Type::image_desc) return array_of<uintptr_t>(items);
    const auto size = [&](size_t i) { return static_cast<size_t>(word(items[i])); };
    const auto small = [&](size_t i) { return static_cast<cl_uint>(word(items[i])); };
    cl_image_desc desc{small(0), size(1), size(2),  size(3), size(4),
                       size(5),  size(6), small(7), small(8)};
    desc.buffer = pointer_in<_cl_mem>(word(items[9]));
    return keep(&desc, sizeof desc);
  }

  const Script& script_;
  uint64_t* values_;
  SharedAddresses& addresses_;
  std::vector<std::string> kept_;  // too long to be stored inline, so their bytes never move
};

}  // namespace

struct Engine::State {
  const Script& script;
  Cl cl;
  Target target;
  Device device;
  OtherData other_data;
  std::unique_ptr<StepResult[]> own_results;
  StepResult* results = nullptr;
  std::vector<uint64_t> values;
  SharedAddresses addresses;

  size_t lanes = 1, turn = 0, end = 0;
  bool lanes_started = false;
  std::mutex mutex;
  std::condition_variable turn_changed;

  int32_t perform(const Step& step);
  int32_t call(const Step& step, Marshal& marshal);
  int32_t move_region(const Step& step, Marshal& marshal);
  void poll(cl_event event) const;
  void enter(const Step& step) const;
  void take_step(size_t index);
  void run_lane(size_t lane);
};

int32_t Engine::State::call(const Step& step, Marshal& marshal) {
  const trace::Signature& signature = signature_of(step.api);
  uint64_t words[trace::max_parameters] = {};
  cl_int error = CL_SUCCESS;
  for (size_t i = 0; i < signature.count; i++) {
    const Type type = signature.parameters[i].type;
    words[i] = type == Type::error ? word_of(&error) : marshal.word(step.arguments[i], type);
  }
  const auto returned = invoke(cl, device.platform, step.api, words);
  if (!returned) return not_made;
  if (signature.result == Type::status) error = static_cast<cl_int>(*returned);
  if (step.result != no_variable) values[step.result] = *returned;
  if (step.result != no_variable && !*returned && !error) error = CL_OUT_OF_RESOURCES;
  if (step.result != no_variable && step.does(trace::Action::allocate) && !error) {
    const std::lock_guard lock(addresses.mutex);
    const Variable& allocation = script.variables[step.result];
    addresses.add(allocation.address, allocation.size, *returned);
  }
  if ((error == CL_BUILD_PROGRAM_FAILURE || error == CL_COMPILE_PROGRAM_FAILURE) &&
      step.status == 0)
    fprintf(stderr, "%s\n", build_log(cl, pointer_in<_cl_program>(words[0]), device.id).c_str());
  return error;
}

int32_t Engine::State::move_region(const Step& step, Marshal& marshal) {
  const auto number = [&](region::Argument which) { return marshal.word(step.arguments[which]); };
  const size_t row_bytes = number(region::row_bytes);
  const Value& contents = step.arguments[region::contents];
  const bool stores = step.op == Step::Op::store;
  const char* from = stores ? script.data[contents.index].bytes.data() : nullptr;
  if (contents.holds_pointers()) from = pointer_in<char>(marshal.word(contents));
  std::string packed;
  for (size_t slice = 0; slice < number(region::slices); slice++) {
    for (size_t row = 0; row < number(region::rows); row++) {
      char* at = pointer_in<char>(number(region::pointer) + slice * number(region::slice_pitch) +
                                  row * number(region::row_pitch));
      if (stores)
        std::memcpy(at, std::exchange(from, from + row_bytes), row_bytes);
      else
        packed.append(at, row_bytes);
    }
  }
  if (stores) return 0;
  const auto compare = [&] {
    return trace::crc32_of(packed.data(), packed.size()) ^ contents.number;
  };
  uint32_t other_bits = compare();
  const std::lock_guard lock(addresses.mutex);
  if (other_bits && addresses.to_recording.apply(packed)) other_bits = compare();
  if (other_bits && other_data) other_data(&step - script.steps.data(), packed);
  return static_cast<int32_t>(other_bits);
}

void Engine::State::poll(cl_event event) const {
  cl_int status = CL_QUEUED;
  while (cl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                           nullptr) == CL_SUCCESS &&
         status > CL_COMPLETE)
    std::this_thread::sleep_for(microseconds(100));
}

void Engine::State::enter(const Step& step) const {
  const auto bytes = [&](const Value& value) { return script.data[value.index].bytes; };
  const std::vector<Value>& files = step.arguments[1].items;
  for (size_t i = 0; i + 1 < files.size(); i += 2)
    write_header(target, bytes(files[i]), bytes(files[i + 1]));
  enter_folder(target, bytes(step.arguments[0]));
}

int32_t Engine::State::perform(const Step& step) {
  bool possible = true;
  for_each_use(step, [&](uint32_t variable) {
    const Variable::Kind kind = script.variables[variable].kind;
    possible &= kind == Variable::Kind::flag || kind == Variable::Kind::pitch || values[variable];
  });
  Marshal marshal(script, values.data(), addresses);
  if (step.op == Step::Op::call) {
    const int32_t status = possible ? call(step, marshal) : not_made;
    if (status && step.is(Api::clSetEventCallback))  // or its await would never end
      raise_flag(nullptr, 0, &values[step.variable("user_data")]);
    return status;
  }
  if (!possible) return not_made;
  switch (step.op) {
    case Step::Op::store:
    case Step::Op::check: return move_region(step, marshal);
    case Step::Op::poll: poll(pointer_in<_cl_event>(marshal.word(step.arguments[0]))); break;
    case Step::Op::enter_folder: enter(step); break;
    case Step::Op::pause:
      std::this_thread::sleep_for(std::chrono::nanoseconds(step.arguments[0].number));
      break;
    case Step::Op::await_callback:
      while (!__atomic_load_n(&values[step.arguments[0].index], __ATOMIC_ACQUIRE))
        std::this_thread::sleep_for(microseconds(100));
      break;
    default: break;
  }
  return 0;
}

void Engine::State::take_step(size_t index) {
  StepResult& result = results[index];
  result.state = StepResult::begun;
  const auto began = std::chrono::steady_clock::now();
  result.status = perform(script.steps[index]);
  result.ns = std::chrono::nanoseconds(std::chrono::steady_clock::now() - began).count();
  result.state = StepResult::done;
}

void Engine::State::run_lane(size_t lane) {
  const auto pass_turn = [&] {
    const std::lock_guard lock(mutex);
    turn++;
    if (turn == end || script.steps[turn].lane != lane) turn_changed.notify_all();
  };
  for (size_t i = 0; i < script.steps.size(); i++) {
    const Step& step = script.steps[i];
    if (step.lane != lane) continue;
    {
      std::unique_lock lock(mutex);
      turn_changed.wait(lock, [&] { return turn == i && i < end; });
    }
    if (i && script.steps[i - 1].overlaps) let_enter(results[i - 1]);
    if (step.overlaps) pass_turn();
    take_step(i);
    if (!step.overlaps) pass_turn();
  }
}

Engine::Engine(const Script& script, const Cl& cl, const Target& target, StepResult* results,
               OtherData other_data)
    : state_(new State{script, cl, target, choose_device(cl, target), std::move(other_data)}) {
  if (!results) state_->own_results = std::make_unique<StepResult[]>(script.steps.size());
  state_->results = results ? results : state_->own_results.get();
  std::vector<uint64_t>& values = state_->values;
  values.resize(script.variables.size());
  values[platform_variable] = word_of(device().platform);
  values[device_variable] = word_of(device().id);
  for (const Step& step : script.steps) {
    state_->lanes = std::max<size_t>(state_->lanes, step.lane + 1);
    for_each_use(step, [&](uint32_t index) {
      const Variable& variable = script.variables[index];
      if (variable.kind != Variable::Kind::host || values[index]) return;
      void* block = os::allocate_pages(variable.size);
      if (!block)
        throw std::runtime_error("cannot get " + text::bytes(variable.size) + " of host memory");
      values[index] = word_of(block);
    });
  }
}

void Engine::run(size_t end) {
  State& state = *state_;
  end = std::min(end, state.script.steps.size());
  if (state.lanes == 1) {
    for (; state.turn < end; state.turn++) state.take_step(state.turn);
    return;
  }
  std::unique_lock lock(state.mutex);
  state.end = std::max(end, state.end);
  if (!std::exchange(state.lanes_started, true))
    for (size_t lane = 0; lane < state.lanes; lane++)
      std::thread([shared = state_, lane] { shared->run_lane(lane); }).detach();
  state.turn_changed.notify_all();
  state.turn_changed.wait(lock, [&] { return state.turn == state.end; });
}

const Device& Engine::device() const { return state_->device; }

const StepResult& Engine::result(size_t step) const { return state_->results[step]; }

void Engine::restore_pointers(std::span<char> bytes) const {
  const std::lock_guard lock(state_->addresses.mutex);
  state_->addresses.to_recording.apply(bytes);
}

void* Engine::find_handle(model::ObjectId object) const {
  const std::vector<Variable>& variables = state_->script.variables;
  for (size_t i = 0; object && i < variables.size(); i++)
    if (variables[i].object == object) return pointer_in<void>(state_->values[i]);
  return nullptr;
}

}  // namespace clwhy::experiment
