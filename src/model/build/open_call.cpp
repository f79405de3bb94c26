#include "model/build/open_call.hpp"

namespace clwhy::model::build {
namespace {

Layout make_layout(Api api) {
  Layout layout{api, &trace::signature_of(api)};
#define CLWHY_FIND(role)                          \
  layout.roles[static_cast<size_t>(Role::role)] = \
      static_cast<int8_t>(layout.signature->find(#role));
  CLWHY_ROLES(CLWHY_FIND)
#undef CLWHY_FIND
  for (int i = 0; i < layout.signature->count; i++) {
    const trace::Parameter& parameter = layout.signature->parameters[i];
    if (trace::is_handle(parameter.type) && !parameter.output)
      layout.handles.push_back(static_cast<int8_t>(i));
  }
  return layout;
}

}  // namespace

const Layout& layout_of(Api api) {
  static const std::vector<Layout> layouts = [] {
    std::vector<Layout> all(trace::api_count);
    for (size_t id = 0; id < all.size(); id++) all[id] = make_layout(static_cast<Api>(id));
    return all;
  }();
  return layouts[static_cast<size_t>(api)];
}

}  // namespace clwhy::model::build
