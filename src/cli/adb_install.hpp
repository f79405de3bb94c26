// Puts the Android build of the launcher and the recorder on a phone.
#pragma once

#include "cli/adb.hpp"

namespace clwhy::cli {

// The one place where the shell's user may both write and run programs, and our folders there.
inline constexpr char phone_home[] = "/data/local/tmp";
inline constexpr char phone_tools[] = "/data/local/tmp/.clwhy";
inline constexpr char phone_launcher[] = "/data/local/tmp/.clwhy/clwhy";
inline constexpr char phone_runs[] = "/data/local/tmp/.clwhy/runs";

// Copies nothing if the phone has this very build. Throws text::BadInput if there is none for it.
void install_on_phone(const Phone& phone);

}  // namespace clwhy::cli
