#pragma once

#include <cstdint>

namespace clwhy::recorder {

// Spans work of the recorder's own, outside any recorded call. It keeps errno, keeps the driver's
// complaints about our queries from the program, and puts the work on record if it was slow.
class OwnWork {
 public:
  explicit OwnWork(const char* what);
  ~OwnWork();
  OwnWork(const OwnWork&) = delete;
  OwnWork& operator=(const OwnWork&) = delete;

  static bool is_under_way();
  uint64_t began() const { return began_; }

 private:
  const char* what_;
  uint64_t began_;
  int errno_;
  bool nested_;
};

}  // namespace clwhy::recorder
