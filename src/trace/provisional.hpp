// A `content` record of this direction says what a command's source holds during the current call,
// when that is not final: a pending read is still to fill part of it, or the command waits for a
// user event, at whose setting it is recorded again. A further word has the source's address.
#pragma once

#include "trace/records.hpp"

namespace clwhy::trace::content {

inline constexpr Direction provisional{2};
inline constexpr size_t address = crc + 1;

}  // namespace clwhy::trace::content
