// A scene is a short program for the recorder's tests. It prints what it sees of OpenCL, which must
// not depend on being recorded, and puts the calls that a test counts in named ranges.
#pragma once

#include <clwhy/ranges.h>

#include <cstdio>

#include "opencl/cl.hpp"  // first: it asks for the deprecated calls

#include "common/rig.hpp"

struct Scene {
  Scene(const char* name, void (*play)(example::Rig&));
};

#define SCENE(name)                                    \
  static void play_##name(example::Rig& rig);          \
  static const Scene scene_##name(#name, play_##name); \
  static void play_##name([[maybe_unused]] example::Rig& rig)

// A value from a clGet*Info function.
template <class T, class Function, class... Subject>
T ask(Function function, cl_uint name, Subject... subject) {
  T value{};
  CHECK(function(subject..., name, sizeof value, &value, nullptr));
  return value;
}

inline cl_event user_event(const example::Rig& rig) {
  return clCreateUserEvent(rig.context, nullptr);
}
