// A call of the program's, and the checker's own use of the driver.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "record/recorder/checker/bridge.hpp"
#include "record/recorder/support/words.hpp"
#include "trace/faults.hpp"

namespace clwhy::check {

using Driver = recorder::Library;
using trace::Api;

// The checks that the user asked for.
uint32_t wanted_checks();

// Holds a reference to an OpenCL object.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;
using Events = std::vector<Owned<cl_event>>;

template <Api release, class Handle>
Owned<Handle> own(const Driver& driver, Handle handle) {
  if (!handle) return nullptr;
  return {handle, [&driver](Handle released) { driver.call<release>(released); }};
}

// The answer to a query, or zero.
template <class T, Api query, class... Subject>
T ask(const Driver& driver, Subject... subject) {
  T answer{};
  driver.call<query>(subject..., sizeof answer, &answer, nullptr);
  return answer;
}

template <Api query, class... Subject>
std::string ask_text(const Driver& driver, Subject... subject) {
  size_t size = 0;
  driver.call<query>(subject..., 0, nullptr, &size);
  std::string text(size, '\0');
  driver.call<query>(subject..., size, text.data(), nullptr);
  return text.c_str();  // NOLINT(readability-redundant-string-cstr): up to the NUL
}

// Commands of ours, which run after what the program's command waits for.
class Commands {
 public:
  Commands(const Driver& driver, cl_command_queue queue) : driver_(driver), queue_(queue) {}

  // `event` is null if the driver refuses.
  template <Api api, class... Arguments>
  Owned<cl_event> enqueue(const std::vector<cl_event>& waits, Arguments... arguments) {
    cl_event event = nullptr;
    status = driver_.call<api>(queue_, arguments..., static_cast<cl_uint>(waits.size()),
                               waits.empty() ? nullptr : waits.data(), &event);
    return status == CL_SUCCESS ? own<Api::clReleaseEvent>(driver_, event) : nullptr;
  }
  Owned<cl_event> fill(cl_mem buffer, uint8_t byte, size_t offset, size_t size) {
    // Drivers fill faster with a wide pattern.
    const uint64_t pattern = byte * 0x0101010101010101;
    return enqueue<Api::clEnqueueFillBuffer>({}, buffer, &pattern, (offset | size) % 8 ? 1 : 8,
                                             offset, size);
  }

  cl_int status = CL_SUCCESS;

 private:
  const Driver& driver_;
  cl_command_queue queue_;
};

class Call {
 public:
  explicit Call(recorder::CheckedCall& call)
      : api(call.api),
        signature(trace::signature_of(call.api)),
        driver(*call.library),
        call_(call) {}

  bool has(std::string_view name) const { return signature.find(name) != trace::no_parameter; }
  bool is_handle(std::string_view name) const {
    return has(name) && trace::is_handle(signature.parameters[signature.find(name)].type);
  }
  // By its name in trace/api_list.hpp; zero if the call has no such parameter.
  template <class T = uint64_t>
  T get(std::string_view name) const {
    return recorder::from_word<T>(has(name) ? call_.arguments[signature.find(name)] : 0);
  }
  uint64_t first() const { return call_.arguments[0]; }
  void* function() const { return call_.function; }

  // The program's wait list. It must be one that a driver could accept.
  bool has_plausible_waits() const { return !get("count") == !get("waits"); }
  std::vector<cl_event> waits() const;

  // Makes the call as the program did, or so that it also waits for these.
  uint64_t forward(const Events& also_after = {});
  bool is_done() const { return is_done_; }
  void finish(uint64_t value) { result = value, is_done_ = true; }
  bool succeeded() const;

  const Api api;
  const trace::Signature& signature;
  const Driver& driver;
  uint64_t result = 0;

 private:
  recorder::CheckedCall& call_;
  bool is_done_ = false;
};

// A record for the trace, on the calling thread.
class Record {
 public:
  Record(trace::Kind kind, std::vector<uint64_t> words) : kind_(kind), words_(std::move(words)) {}
  void add(uint8_t key, std::string text) { attachments_.emplace_back(key, std::move(text)); }
  void add_list(uint8_t key, const std::vector<uint64_t>& list) {
    add(key, {reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]});
  }
  void write() const;

 private:
  trace::Kind kind_;
  std::vector<uint64_t> words_;
  std::vector<std::pair<uint8_t, std::string>> attachments_;
};

const recorder::CheckerServices& services();

}  // namespace clwhy::check
