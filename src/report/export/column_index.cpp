#include "report/export/column_index.hpp"

#include <algorithm>
#include <numeric>

namespace clwhy::report {

ColumnIndex::ColumnIndex(const Column& column, size_t rows) : rows_(rows) {
  constexpr int64_t null_key = INT64_MIN;
  std::vector<int64_t> keys(rows, null_key);
  for (size_t row = 0; row < rows; row++) {
    const Cell cell = column.get(row);
    if (const auto* number = std::get_if<int64_t>(&cell)) {
      keys[row] = *number;
    } else if (const auto text = text_of(cell)) {
      auto found = ranks_.find(*text);
      if (found == ranks_.end()) found = ranks_.emplace(*text, ranks_.size()).first;
      keys[row] = found->second;
    }
  }
  // Texts were numbered as they came; now that all are known, they can be ranked.
  std::vector<int64_t> rank_of(ranks_.size());
  int64_t next_rank = 0;
  for (auto& [text, number] : ranks_) number = rank_of[number] = next_rank++;
  for (int64_t& key : keys)
    if (!ranks_.empty() && key != null_key) key = rank_of[key];

  std::iota(rows_.begin(), rows_.end(), 0);
  std::stable_sort(rows_.begin(), rows_.end(),
                   [&keys](uint32_t a, uint32_t b) { return keys[a] < keys[b]; });
  for (uint32_t i = 0; i < rows; i++) {
    if (!keys_.empty() && keys_.back() == keys[rows_[i]]) continue;
    keys_.push_back(keys[rows_[i]]);
    starts_.push_back(i);
  }
  starts_.push_back(rows);
}

std::span<const uint32_t> ColumnIndex::find(int64_t number) const {
  const size_t at = std::lower_bound(keys_.begin(), keys_.end(), number) - keys_.begin();
  if (at == keys_.size() || keys_[at] != number) return {};
  return all().subspan(starts_[at], starts_[at + 1] - starts_[at]);
}

std::span<const uint32_t> ColumnIndex::find(std::string_view text) const {
  const auto found = ranks_.find(text);
  return found == ranks_.end() ? std::span<const uint32_t>() : find(found->second);
}

}  // namespace clwhy::report
