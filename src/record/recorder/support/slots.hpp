// Which encoder slot each kind of record uses. Records that resemble each other share one.
#pragma once

#include "record/recorder/transport/stream.hpp"

namespace clwhy::recorder::slot {

enum Fixed : size_t {
  plain_return,  // has no words
  timed_return,
  stamps,
  evidence,
  property,
  callback,
  callback_end,
  rare,
  first_answer,  // of returns that carry a value or an error
  first_entry = first_answer + 16,
};

constexpr size_t of_answer(uint32_t site) {
  return first_answer + site % (first_entry - first_answer);
}

// Sites are numbered in order of appearance, so those of one loop do not collide.
constexpr size_t of_entry(uint32_t site, uint32_t argument_index) {
  constexpr uint32_t count = Stream::first_reserved_slot - first_entry;
  return first_entry + (site + argument_index * 17) % count;
}

}  // namespace clwhy::recorder::slot
