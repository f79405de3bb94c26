// A recorded process as a list of steps that name no handle or address of the recording. The engine
// carries a script out, the reproducer prints it as C, and slicing and privacy edit it.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.hpp"
#include "trace/api.hpp"

namespace clwhy::experiment {

using trace::Api;
using trace::Type;

inline constexpr uint32_t no_variable = UINT32_MAX, platform_variable = 0, device_variable = 1;

struct Variable {
  enum class Kind : uint8_t {
    handle,
    host,        // a zeroed block of host memory, there from the start
    allocation,  // of SVM or USM
    mapping,
    pitch,  // of a mapped image
    flag,   // raised by an event's callback
  };
  Kind kind{};
  Type type = Type::nothing;  // of a handle
  model::ObjectId object;
  uint64_t size = 0;     // of a host block or an allocation
  uint64_t address = 0;  // of an allocation, in the recording
};

struct Data {
  enum class Role : uint8_t { text, bytes, source, header, binary, contents };
  Role role{};
  std::string_view bytes;
};

// An argument.
struct Value {
  enum class Form : uint8_t {
    number,      // also a null pointer
    variable,    // what variable `index` holds, plus `number`
    address_of,  // variable `index` itself
    scalar,      // points at the `index` low bytes of `number`
    data,        // points at Script::data[index], which has pointers into the allocations `items`
    list,        // points at `items`, laid out as the parameter's type asks
    scratch,     // points at `number` bytes that nobody reads
    junk,        // a handle that never was one
    callback,    // a function that raises the flag which is its user data
  };
  Form form{};
  uint32_t index = 0;
  uint64_t number = 0;
  std::vector<Value> items;

  static Value of(uint64_t number) { return {Form::number, 0, number}; }
  static Value in(uint32_t variable, uint64_t offset = 0) {
    return {Form::variable, variable, offset};
  }
  static Value at(uint32_t variable) { return {Form::address_of, variable}; }
  static Value list(std::vector<Value> items) { return {Form::list, 0, 0, std::move(items)}; }
  bool names_variable() const { return form == Form::variable || form == Form::address_of; }
  bool holds_pointers() const { return form == Form::data && !items.empty(); }
};

// The arguments of `store` and `check`. Contents are packed; the pitches are the memory's.
namespace region {
enum Argument { pointer, contents, row_bytes, rows, slices, row_pitch, slice_pitch };
}

// Steps take turns in order, each on the thread of its lane.
struct Step {
  enum class Op : uint8_t {
    call,
    store,           // the host fills memory with data
    check,           // the host's memory must have the CRC-32 in `contents`
    pause,           // for arguments[0] nanoseconds
    poll,            // until the event in arguments[0] is complete
    await_callback,  // until the flag in arguments[0] is raised
    rejoin,          // the lane's overlapping call has returned
    enter_folder,    // arguments[0], which has the files in arguments[1]: each a path and contents
  };
  Op op{};
  Api api{};
  bool overlaps = false;    // later steps go on while this call waits
  bool misuse = false;      // its handles are wrong on purpose, and must stay so
  bool unreturned = false;  // the recording ended inside it
  uint16_t lane = 0;
  std::optional<int32_t> status;  // as recorded; empty if it never returned, or may differ
  uint32_t result = no_variable;
  model::CallId origin;  // the recorded call that it is, or serves
  std::vector<Value> arguments;

  bool is(Api wanted) const { return op == Op::call && api == wanted; }
  bool does(trace::Action action) const { return op == Op::call && action_of(api) == action; }
  bool enqueues() const { return op == Op::call && trace::enqueues(action_of(api)); }
  // By its name in trace/api_list.hpp; null if the call has no such parameter.
  Value* argument(std::string_view name);
  const Value* argument(std::string_view name) const;
  uint32_t variable(std::string_view name) const;  // that the argument names, or no_variable
};

struct Script {
  // Something of the recording that the steps leave out or only approach.
  struct Caveat {
    std::string text;    // names nothing of the program's
    uint64_t calls = 0;  // that were left out for this reason
  };
  enum class Ending : uint8_t { normal, crash, hang };

  std::vector<Step> steps;
  std::vector<Variable> variables;
  std::vector<Data> data;  // points into the model, which must outlive the script, or `owned`
  std::shared_ptr<std::deque<std::string>> owned = std::make_shared<std::deque<std::string>>();
  std::vector<Caveat> caveats;
  model::ObjectId device;  // the recorded one; all devices of a run become one
  Ending ending{};

  uint32_t add(const Variable& variable);
  Value add(Data::Role role, std::string bytes);
  std::optional<size_t> step_of(model::CallId call) const;
  size_t count(Step::Op op) const;
  bool holds_pointers() const;                             // in any data that a step uses
  void note(std::string_view caveat, uint64_t calls = 0);  // states it once
};

inline std::string not_replayed(const std::string& caveat) {
  return "Not replayed: " + caveat + ".";
}

// The first `end` steps, and then ones that let all that they enqueued run to its end.
Script settled(Script script, size_t end = SIZE_MAX);

// A call that is expected to succeed. Parameters that are not named are zero.
Step make_call(Api api, std::initializer_list<std::pair<std::string_view, Value>> arguments);

// The host fills `size` bytes in a row.
Step make_store(const Value& pointer, const Value& bytes, uint64_t size, uint16_t lane);

// Visits the index of each variable that the step gives a value.
template <class Visit>
void for_each_definition(const Step& step, const Visit& visit) {
  if (step.result != no_variable) visit(step.result);
  if (step.op != Step::Op::call || step.does(trace::Action::set_argument)) return;
  for (const Value& value : step.arguments)
    if (value.form == Value::Form::address_of) visit(value.index);
}

// Visits the index of each variable whose value the step needs.
template <class Visit>
void for_each_use(const Step& step, const Visit& visit) {
  const bool reads_addresses = step.does(trace::Action::set_argument);
  for (const Value& value : step.arguments) {
    if (value.form == Value::Form::variable || (reads_addresses && value.names_variable()))
      visit(value.index);
    for (const Value& item : value.items)
      if (item.form == Value::Form::variable) visit(item.index);
  }
}

}  // namespace clwhy::experiment
