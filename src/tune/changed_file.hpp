// Carries a change from the text that the driver got back into the file that it came from.
#pragma once

#include <optional>
#include <string>

namespace clwhy::tune {

// The program may have added text around the file, or read it in text mode. The file may also be
// host code, with the source in string literals. None unless it has the part that changes just
// once.
std::optional<std::string> changed_file(std::string_view contents, std::string_view source,
                                        std::string_view changed);

}  // namespace clwhy::tune
