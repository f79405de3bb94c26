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
  static void abandon();  // the thread has jumped out of it
  uint64_t began() const { return began_; }

 private:
  const char* what_;
  uint64_t began_, run_queue_ns_;
  int errno_;
  bool nested_;
};

// Puts work that has just ended on record, if it was slow.
void note_own_work(const char* what, uint64_t duration_ns);

}  // namespace clwhy::recorder
