// Paths as text, from Linux or Windows, whichever of them we run on. Nothing here looks at a file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clwhy::text {

// It starts at a drive or a server, in either of the forms below.
bool is_windows_path(std::string_view path);

// The form for comparing, which is also that of a trace's headers: /C:/work/blur.h. It has forward
// slashes and no needless dots. A relative path starts at `folder`, and a final slash is kept.
std::string uniform_path(std::string_view path, std::string_view folder = "");

// The same, as its own system spells it: C:\work\blur.h.
std::string native_path(std::string_view path, std::string_view folder = "");

std::string without_drive(std::string_view path);  // /work/blur.h

// Where a recorded file may be on this machine. Without its drive, it is found as Wine saw it.
std::vector<std::string> local_paths(std::string_view path);

// C source, with each file that it includes by name spelt anew.
std::string with_include_names(std::string code, std::string (*respell)(std::string_view));

}  // namespace clwhy::text
