#include "trace/api.hpp"

namespace clwhy::trace {

const Signature& signature_of(Api api) {
  static const auto signatures = [] {
    std::array<Signature, api_count> all;
    for (size_t id = 0; id < api_count; id++) all[id] = detail::parse_signature(id);
    return all;
  }();
  return signatures[static_cast<size_t>(api)];
}

}  // namespace clwhy::trace
