// What `clwhy run --adb` and the launcher on the phone agree on.
//
// `clwhy adb-run FOLDER [OPTIONS] -- PROGRAM...` records into a new folder, which outlives the
// connection. `clwhy adb-state FOLDER` lets that run finish, and prints one of the words for its
// trace, and then the program's exit status if it is known.
#pragma once

namespace clwhy::collect::remote_run {

inline constexpr char run_command[] = "adb-run", state_command[] = "adb-state";

// In the folder. The launcher's file has its process id, and is locked for as long as it records.
inline constexpr char trace_file[] = "/trace.clwhy", launcher_file[] = "/launcher";
inline constexpr char status_file[] = "/status";

inline constexpr char no_trace[] = "absent", growing[] = "growing", finished[] = "finished";

}  // namespace clwhy::collect::remote_run
