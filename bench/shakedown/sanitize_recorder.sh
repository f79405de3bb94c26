#!/usr/bin/env bash
# Runs the recorder under a sanitizer, on PoCL: sanitize_recorder.sh thread|address
# Needs the usual build, and adds one in build-SANITIZER.
set -euo pipefail
cd "$(dirname "$0")/../.."

build=build-${1:?name thread or address}
flags="-fsanitize=$1 -g1"
cmake --preset default -B "$build" -DCMAKE_CXX_FLAGS="$flags" \
  -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS_RELEASE=-O1 >/dev/null
cmake --build "$build" --target clwhy-recorder recorder_scenes

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
recorder=$PWD/$build/lib/libclwhy-recorder.so
export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
export TSAN_OPTIONS="ignore_noninstrumented_modules=1 detect_deadlocks=0 exitcode=66"
# The driver leaks, and the recorder is loaded before the sanitizer's library.
export ASAN_OPTIONS="detect_leaks=0:verify_asan_link_order=0"

# Shows a command's output only if it fails, as it does after a sanitizer's report.
check() {
  "$@" >"$folder/log" 2>&1 || { cat "$folder/log"; exit 1; }
  echo "clean: ${*: -1}"
}

for scene in many_threads objects_change_hands callbacks destructors context_ends never_waits; do
  CLWHY_RECORDER=$recorder check build/bin/clwhy run --capture -o "$folder/t" -- \
    "$build/checks/recorder_scenes" "$scene"
done
# Without a launcher, the drain loop is in the same process, and is checked too.
CLWHY_OUTPUT=$folder/ CLWHY_BUFFER=64k check env LD_PRELOAD="$recorder" \
  "$build/checks/recorder_scenes" many_threads
