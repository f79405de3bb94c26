// Gets the facts of programs, and reads each distinct one only once.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernel/facts.hpp"
#include "kernel/source.hpp"

namespace clwhy::kernel {

using Sources = std::vector<Source>;  // of one program: several if it was linked

// The helper's answers by a hash of the question, in the form in which a trace keeps them.
using Answers = std::map<uint64_t, std::string>;

// What `answers` lacks is asked for on all cores, and added. If the helper fails, the facts say so.
std::vector<Facts> facts_of(const std::vector<Sources>& programs, Answers& answers);

Facts facts_of(const Sources& program);

}  // namespace clwhy::kernel
