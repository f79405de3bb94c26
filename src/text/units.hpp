// Numbers as people read and type them.
#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace clwhy::text {

// Something that the user typed cannot be used. The message is one line and names the cause.
class BadInput : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string duration(std::chrono::nanoseconds value);      // "49.8 ms": three significant digits
std::string moment(std::chrono::nanoseconds since_start);  // "3612.405s": as one would type it
std::string bytes(uint64_t value);                         // "4 KiB", "1.5 MiB"
std::string count(uint64_t value);                         // "100,056"
std::string count(uint64_t value, std::string_view noun);  // "1 launch", "5 launches"
std::string percent(double fraction);                      // "12%", "0.4%"
std::string bandwidth(uint64_t bytes, std::chrono::nanoseconds time);  // "11.2 GB/s"

// These take any letter case, and space around the number and unit. They throw BadInput.
// A time is like "18ms", "18 ms", "0.018s" or "5m"; a bare number needs a `usual_unit`, such as
// "s".
std::chrono::nanoseconds parse_duration(std::string_view text, std::string_view usual_unit = "");
uint64_t parse_bytes(std::string_view text);  // "4096", "64M", "4 MiB", "1 GB"
double parse_number(std::string_view text);   // "2e9", "2G", "1.5k"
double parse_percent(std::string_view text);  // "10%" or "10" is 0.1

}  // namespace clwhy::text
