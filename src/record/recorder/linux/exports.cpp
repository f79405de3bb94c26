// The OpenCL functions that a preloaded recorder defines, in the place of the loader's.
#include "record/recorder/calls/intercept.hpp"

// A friend definition is the one way to define a C function whose parameters a template deduced.
#define CLWHY_EXPORT(name, action, signature)                                          \
  template <class>                                                                     \
  struct Export_##name;                                                                \
  template <class Result, class... Arguments>                                          \
  struct Export_##name<Result(Arguments...)> {                                         \
    [[gnu::used]] friend Result name(Arguments... arguments) {                         \
      clwhy::recorder::local().target = nullptr;                                       \
      clwhy::recorder::local().caller = __builtin_return_address(0);                   \
      return clwhy::recorder::Entry<clwhy::trace::Api::name>::intercept(arguments...); \
    }                                                                                  \
  };                                                                                   \
  template struct Export_##name<decltype(name)>;                                       \
  [[gnu::used]] static constexpr auto* instantiate_##name = &(name);
CLWHY_CORE_API(CLWHY_EXPORT)
CLWHY_EXPORT(clGetKernelSuggestedLocalWorkSize, , )
#undef CLWHY_EXPORT
