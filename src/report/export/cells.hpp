// What the definitions of the tables share.
#pragma once

#include <concepts>
#include <memory>

#include "report/export/tables.hpp"
#include "report/export/utf8.hpp"

namespace clwhy::report {

Cell cell(std::integral auto number) { return static_cast<int64_t>(number); }
inline Cell cell(model::Duration duration) { return duration.count(); }
inline Cell cell(model::Time time) { return time.time_since_epoch().count(); }
// Empty text is an unknown, and so NULL.
inline Cell cell(std::string_view text) {
  return text.empty() ? Cell() : is_ascii(text) ? Cell(text) : Cell(valid_utf8(text));
}
inline Cell cell(std::string&& text) { return text.empty() ? Cell() : Cell(valid_utf8(text)); }
template <class T>
Cell cell(model::Id<T> id) {
  return id ? Cell(int64_t{id.index()} + 1) : Cell();
}
template <class T>
Cell cell(const std::optional<T>& value) {
  return value ? cell(*value) : Cell();
}

inline Column key_column(std::string_view meaning) {
  return {"id", Column::key, meaning, [](size_t row) { return cell(row + 1); }};
}

// Adds `file`, `line`, `function` and `module`: the site of each row's call.
void add_site_columns(DataTable& table, const model::Model& model,
                      const std::function<model::CallId(size_t row)>& call_of);

// Rows that are listed on first use; copies share the list.
template <class Row>
class LazyRows {
 public:
  explicit LazyRows(std::function<void(std::vector<Row>&)> list)
      : state_(std::make_shared<State>(State{std::move(list), {}})) {}
  const Row& operator[](size_t row) const { return rows()[row]; }
  size_t operator()() const { return rows().size(); }

 private:
  struct State {
    std::function<void(std::vector<Row>&)> list;
    std::vector<Row> rows;
  };
  const std::vector<Row>& rows() const {
    if (state_->list) std::exchange(state_->list, nullptr)(state_->rows);
    return state_->rows;
  }
  std::shared_ptr<State> state_;
};

// Defined in run_tables.cpp and analysis_tables.cpp.
std::vector<DataTable> run_tables(TableSource& source);
std::vector<DataTable> analysis_tables(TableSource& source);

}  // namespace clwhy::report
