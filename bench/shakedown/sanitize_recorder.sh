#!/usr/bin/env bash
# Runs the recorder under ThreadSanitizer, on PoCL. Needs the usual build; adds one in build-tsan.
set -euo pipefail
cd "$(dirname "$0")/../.."

flags="-fsanitize=thread -g1"
cmake --preset default -B build-tsan -DCMAKE_CXX_FLAGS="$flags" \
  -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS_RELEASE=-O1 >/dev/null
cmake --build build-tsan --target clwhy-recorder recorder_scenes

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
recorder=$PWD/build-tsan/lib/libclwhy-recorder.so
export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
export TSAN_OPTIONS="ignore_noninstrumented_modules=1 detect_deadlocks=0 exitcode=66"

# Shows a command's output only if it fails, as it does after a race.
check() {
  "$@" >"$folder/log" 2>&1 || { cat "$folder/log"; exit 1; }
  echo "no race: ${*: -1}"
}

for scene in many_threads objects_change_hands callbacks destructors context_ends flood_then_long \
  never_waits; do
  CLWHY_RECORDER=$recorder check build/bin/clwhy run -o "$folder/t" -- \
    build-tsan/checks/recorder_scenes "$scene"
done
# Without a launcher, the drain loop is in the same process, and is checked too.
CLWHY_OUTPUT=$folder/ CLWHY_BUFFER=64k check env LD_PRELOAD="$recorder" \
  build-tsan/checks/recorder_scenes many_threads
