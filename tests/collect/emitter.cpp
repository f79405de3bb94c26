// Writes numbered records through the transport, in the steps that its arguments list.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "numbered.hpp"
#include "record/recorder/support/spin_lock.hpp"
#include "record/recorder/support/system.hpp"
#include "record/recorder/transport/stream.hpp"

namespace recorder = clwhy::recorder;
void recorder::hooks::thread_exit(Stream&) {}
void recorder::hooks::process_exit(Stream&) {}
bool recorder::system::is_exit_orderly() { return true; }
bool recorder::nap() { return usleep(20), true; }

namespace {

thread_local uint64_t next_number = 0;
// In a file, for a test to read after it has killed us: how many records each thread has published.
std::atomic<uint64_t>* progress = nullptr;
std::atomic<int> signals_seen = 0;
char** remaining_words;

uint64_t take_number() { return strtoull(*remaining_words++, nullptr, 10); }

void emit(uint64_t count, std::string_view payload = {}) {
  for (; count; count--) {
    recorder::Stream* stream = recorder::this_stream();
    if (!stream || !recorder::in_window(recorder::ticks())) continue;
    const uint64_t words[] = {next_number, numbered::scramble(next_number), payload.size()};
    const recorder::Attachment attachments[] = {{0, payload.data(), payload.size()}, {1, "end", 3}};
    errno = EDOM;
    stream->write(1, numbered::kind, recorder::ticks(), words, 3, attachments,
                  payload.empty() ? 0 : 2);
    if (errno != EDOM) abort();
    next_number++;
    if (progress) progress[stream->id()].store(next_number, std::memory_order_release);
  }
}

std::string patterned(size_t size) {
  std::string bytes(size, 0);
  for (size_t i = 0; i < size; i++) bytes[i] = numbered::payload_byte(i);
  return bytes;
}

void on_threads(uint64_t threads, const std::function<void()>& work) {
  std::vector<std::jthread> running(threads);
  for (auto& thread : running) thread = std::jthread(work);
}

void busy_threads() {
  const uint64_t threads = take_number(), each = take_number();
  on_threads(threads, [&] { emit(each); });
}

// Each writes once and then sleeps, while the main thread writes.
void idle_threads() {
  const uint64_t threads = take_number(), count = take_number();
  std::barrier meeting(static_cast<ptrdiff_t>(threads) + 1);
  const std::jthread sleepers(on_threads, threads, [&] {
    emit(1);
    meeting.arrive_and_wait();
    meeting.arrive_and_wait();
  });
  meeting.arrive_and_wait();
  emit(count);
  meeting.arrive_and_wait();
}

// Each child writes, and dies without notice.
void fork_children(uint64_t children, uint64_t each) {
  for (; children; children--) {
    if (fork() == 0) {
      emit(each);
      raise(SIGKILL);
    }
    wait(nullptr);
  }
}

void fork_under_load() {
  const uint64_t children = take_number(), each = take_number();
  const std::jthread load([](const std::stop_token& stop) {
    while (!stop.stop_requested()) emit(100), usleep(100);
  });
  fork_children(children, each);
}

// As a driver does that starts a linker: the call's return is written in both processes.
void fork_within_call() {
  recorder::Stream* stream = recorder::this_stream();
  const pid_t child = fork();
  stream->write(2, clwhy::trace::Kind::range_end, recorder::ticks(), {});
  if (child == 0) _exit(0);
  wait(nullptr);
}

void write_from_late_destructor() {
  static pthread_key_t key;
  pthread_key_create(&key, [](void* value) {
    emit(1);
    pthread_setspecific(key, value);  // runs again in each of the four rounds
  });
  on_threads(take_number(), [] { emit(1), pthread_setspecific(key, &key); });
}

void stay_in_call() {
  recorder::this_stream()->enter_call();
  emit(1);
  usleep(take_number() * 1000);
  recorder::this_stream()->leave_call();
  emit(1);
}

void store_twice(bool as_capture) {
  const std::string bytes = patterned(take_number());
  const recorder::Hash hash = recorder::hash_of(bytes.data(), bytes.size());
  for (int i = 0; i < 2; i++)
    if (as_capture)
      puts(recorder::this_stream()->store_capture(hash, bytes.data(), bytes.size()) ? "stored"
                                                                                    : "refused");
    else
      recorder::this_stream()->store_blob(hash, bytes.data(), bytes.size());
}

void share_progress() {
  const int file = open(*remaining_words++, O_RDWR);
  void* at = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  progress = static_cast<std::atomic<uint64_t>*>(at);
}

void count_signal() {
  signal(static_cast<int>(take_number()), [](int) { signals_seen++; });
  printf("%d\n", getpid());
  while (!signals_seen) usleep(1000);
  usleep(500'000);
  usleep(100'000);
  printf("%d\n", signals_seen.load());
}

const std::map<std::string, void (*)()> steps = {
    {"emit", [] { emit(take_number()); }},
    {"payload", [] { emit(1, patterned(take_number())); }},
    {"threads", busy_threads},
    {"idle-threads", idle_threads},
    {"short-threads",
     [] {
       for (auto left = take_number(); left; left--) on_threads(1, [] { emit(2); });
     }},
    {"late-destructors", write_from_late_destructor},
    {"fork-under-load", fork_under_load},
    {"fork-within-call", fork_within_call},
    {"exec", [] { execv("/proc/self/exe", remaining_words - 1); }},
    {"close-all",
     [] {
       for (int i = 0; i < 1024; i++) close(i);
     }},
    {"clear-environment", [] { clearenv(); }},
    {"exit-thread", [] { pthread_exit(nullptr); }},
    {"exit", [] { exit(static_cast<int>(take_number())); }},
    {"raise", [] { raise(static_cast<int>(take_number())); }},
    {"stay-in-call", stay_in_call},
    {"blob", [] { store_twice(false); }},
    {"capture", [] { store_twice(true); }},
    {"progress", share_progress},
    {"count-signal", count_signal},
    {"say-pid", [] { printf("%d\n", getpid()); }},
    {"await-input", [] { getchar(); }},
    {"sleep", [] { usleep(take_number() * 1000); }},
};

}  // namespace

void recorder::hooks::forked_child() { next_number = 0; }

int main(int, char** argv) {
  setlinebuf(stdout);
  for (remaining_words = argv + 1; *remaining_words;) steps.at (*remaining_words++)();
}
