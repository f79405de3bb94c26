// The other end of <clwhy/ranges.h>.
#include "record/recorder/support/slots.hpp"

namespace clwhy::recorder {

#pragma GCC visibility push(default)
extern "C" {

void clwhy_range_begin_v1(const char* name) {
  constexpr size_t longest_name = 1024;
  if (Stream* stream = this_stream(); stream && ticks() < settings().window_end)
    stream->write(slot::rare, trace::Kind::range_begin, ticks(), {},
                  {{trace::range_begin::name, name, name ? strnlen(name, longest_name) : 0}});
}

void clwhy_range_end_v1() {
  if (Stream* stream = this_stream(); stream && ticks() < settings().window_end)
    stream->write(slot::rare, trace::Kind::range_end, ticks(), {});
}
}
#pragma GCC visibility pop

}  // namespace clwhy::recorder
