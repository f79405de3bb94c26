// Questions for loaders and drivers. Each loads foreign code, so it belongs in a child process.
#pragma once

#include <string>

#include "record/drain/facts.hpp"

namespace clwhy::collect {

// Tells `loader` (a path) and returns its handle, or tells `problem` and returns null.
void* open_loader(drain::FactSink tell);

// These tell `platform` (its name) and its properties, then for each of its devices `device` and
// its properties. They tell `problem` if there is no platform.
void list_through_loader(drain::FactSink tell);
void list_through_driver(const std::string& library, drain::FactSink tell);

// Measures a device, by its place in the loader's lists, and tells `ceilings` or `problem`.
void measure_device(size_t platform, size_t device, drain::FactSink tell);

}  // namespace clwhy::collect
