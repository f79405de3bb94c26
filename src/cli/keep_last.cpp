#include "cli/keep_last.hpp"

#include <algorithm>

#include "cli/whole_trace.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

using namespace std::chrono_literals;

constexpr int stretches_in_limit = 8;
constexpr uint64_t least_kept_bytes = 1 << 20, most_unread_bytes = 4 << 20;

}  // namespace

KeepLast KeepLast::parse(const std::string& typed) {
  const std::string word = text::lower_case(text::trim(typed));
  // "30m" may mean either.
  if (!word.ends_with('m')) try {
      const bool is_size = word.ends_with('b') || word.ends_with('k') || word.ends_with('g');
      const KeepLast limit = is_size ? KeepLast{.bytes = text::parse_bytes(word)}
                                     : KeepLast{.time = text::parse_duration(word, "s")};
      if (limit.time > 0s && limit.bytes >= least_kept_bytes) return limit;
    } catch (const text::BadInput&) {
    }
  throw text::BadInput(
      "--keep-last takes a time like 30s or 5min, or a size from 1MiB like 200MiB, not `" + typed +
      "`");
}

Keeper::Keeper(collect::Recording& recording, KeepLast limit)
    : recording_(recording),
      limit_(limit),
      stretch_limit_{limit.time / stretches_in_limit, limit.bytes / stretches_in_limit},
      next_step_(std::chrono::steady_clock::now() + std::min<model::Duration>(limit.time, 2s)) {
  recording.after_pass = [this] { after_pass(); };
}

Keeper::~Keeper() {
  wait();
  recording_.after_pass = {};
}

void Keeper::wait() {
  if (step_.valid()) step_.get();
}

// A program that makes calls faster than they can be analysed waits, so that the disk is spared.
void Keeper::after_pass() {
  const auto unread_bytes = [&] {
    const uint64_t size = os::status_of(recording_.absolute_trace_path().c_str()).size;
    return size - std::min<uint64_t>(size, size_read_);
  };
  const uint64_t most_unread = std::min(most_unread_bytes, stretch_limit_.bytes);
  if (step_.valid() && unread_bytes() < most_unread &&
      step_.wait_for(0s) == std::future_status::timeout)
    return;
  wait();
  const uint64_t unread = unread_bytes();  // only now, since the step may have shortened the file
  const auto now = std::chrono::steady_clock::now();
  const bool is_due = unread && now >= next_step_;
  if (!is_due && unread < most_unread / 2) return;
  next_step_ = now + stretch_limit_.time;
  size_read_ += unread;
  step_ = std::async(std::launch::async | std::launch::deferred, [this] { step(); });
}

void Keeper::step() {
  try {
    const std::string path = recording_.absolute_trace_path();
    if (!survey_ || path != loader_->frames.path() || !loader_->frames.grow()) open(path);
    size_read_ = loader_->frames.size();
    survey_->advance();
    if (const size_t count = stretches_to_drop()) drop(count);
  } catch (const std::exception& error) {
    survey_.reset();
    if (!std::exchange(has_warned_, true))
      collect::print_message(std::string("--keep-last cannot shorten the trace for now: ") +
                             error.what());
  } catch (const diagnose::IsChecked&) {  // the program itself runs `clwhy check`
    survey_.reset();
  }
}

void Keeper::open(const std::string& path) {
  loader_ = std::make_unique<model::Loader>(path, loader_ ? loader_->options : with_names({}));
  if (survey_) return survey_->use(*loader_);
  diagnose::SurveyOptions options{.threads = 1, .has_overview = true, .wants_ending = false};
  options.pace.bytes = stretch_limit_.bytes;
  options.pace.time = stretch_limit_.time;
  stretches_.clear();
  survey_.emplace(*loader_, options);
  survey_->on_window = [this](const trace::Checkpoint& start, diagnose::Tally window) {
    add(start, std::move(window));
  };
}

void Keeper::add(const trace::Checkpoint& start, diagnose::Tally window) {
  const auto is_full = [&](const trace::Checkpoint& first) {
    return start.position.offset - first.position.offset >= stretch_limit_.bytes ||
           model::Duration(start.from_ns - first.from_ns) >= stretch_limit_.time;
  };
  if (stretches_.empty() || is_full(stretches_.back().start))
    stretches_.push_back({start, std::move(window)});
  else
    stretches_.back().tally.merge(std::move(window));
}

const trace::Checkpoint& Keeper::start_of(size_t stretch) const {
  return stretch < stretches_.size() ? stretches_[stretch].start : survey_->frontier;
}

// Each time costs a copy of the rest, so it waits until a third of the file can go.
size_t Keeper::stretches_to_drop() const {
  const trace::Frames& frames = loader_->frames;
  const auto bytes_from = [&](size_t stretch) {
    return frames.first_batch() + frames.size() -
           frames.place_of(start_of(stretch).position.offset);
  };
  const auto time_from = [&](size_t stretch) {
    return model::Duration(survey_->frontier.from_ns - start_of(stretch).from_ns);
  };
  size_t count = 0;
  if (frames.size() >= limit_.bytes / 4 * 3)
    while (count < stretches_.size() && bytes_from(count) > limit_.bytes / 2) count++;
  if (time_from(0) / 3 * 2 >= limit_.time)
    while (count < stretches_.size() && time_from(count + 1) >= limit_.time) count++;
  return count;
}

void Keeper::drop(size_t count) {
  diagnose::Tally dropped = survey_->total;
  for (size_t i = 0; i < count; i++) dropped.merge(stretches_[i].tally);
  const trace::Frames& frames = loader_->frames;
  const uint64_t place = frames.place_of(start_of(count).position.offset);
  const std::string beginning =
      trace::frame_of(trace::Beginning{start_of(count), dropped.packed()});
  if (beginning.empty())
    throw std::runtime_error("the program's live objects and code take too much room");
  if (sizeof(trace::FileHeader) + beginning.size() >= place) return;
  if (!recording_.drop_front(frames.path(), place, beginning)) return;
  size_read_ -= std::min<uint64_t>(size_read_, place - beginning.size());
  survey_->total = std::move(dropped);
  stretches_.erase(stretches_.begin(), stretches_.begin() + static_cast<ptrdiff_t>(count));
  open(std::string(frames.path()));  // lets go of the old file, and its room on the disk
}

}  // namespace clwhy::cli
