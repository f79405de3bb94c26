// Writes a script's variables and arguments in C.
#pragma once

#include <map>
#include <set>

#include "repro/fold.hpp"
#include "repro/labels.hpp"

namespace clwhy::repro {

struct File {
  std::string path;  // our own words and numbers, or a staged header's; a folder's ends with /
  std::string_view bytes;

  bool is_header() const { return path.starts_with("headers/") && !path.ends_with('/'); }
};

// Steps must be given in order, since a variable is named when it is first met.
class CValues {
 public:
  CValues(const Script& script, const Labels& labels);

  Code variable(uint32_t index);
  Code pointer(const Value& value);
  Code argument(const Step& step, size_t index);
  Code item(const Value& value);
  Code enter_folder(const Step& step);
  // Lets later objects take the names of those that no step after this one uses.
  void finish_step(size_t index);
  void keep_to_the_end(uint32_t variable) { last_use_[variable] = SIZE_MAX; }

  std::string declarations() const;
  std::vector<Code> host_allocations() const;
  const std::vector<File>& files() const { return files_; }

 private:
  using Pool = std::pair<std::string, uint32_t>;  // of variables that may share a name
  struct Slot {
    Pool pool;
    size_t position = 0;
  };
  struct Array {
    std::string_view type;
    size_t size = 0;
  };
  std::string array_of(uint32_t index) const;  // empty for a variable with a name of its own
  Code file(uint32_t data);                    // its path, for load()
  Code integer(const Step& step, const trace::Parameter& parameter, uint64_t value) const;
  Code list(const Step& step, const trace::Parameter& parameter, const std::vector<Value>& items);
  Code scalar(const Step& step, const Value& value) const;
  Code data(uint32_t index);

  const Script& script_;
  const Labels& labels_;
  std::vector<size_t> last_use_;
  std::map<uint32_t, Slot> slots_;
  std::map<Pool, std::set<size_t>> free_;
  std::map<Pool, size_t> populations_;  // by stem and kin
  std::map<std::string, Array> arrays_;
  std::map<std::string, size_t> stem_counts_;
  std::vector<std::pair<std::string, std::string>> named_;  // type and name
  std::vector<uint64_t> host_sizes_;
  std::map<uint32_t, size_t> file_numbers_;
  std::map<Data::Role, size_t> file_counts_;
  std::vector<File> files_;
  std::set<std::string_view> header_paths_;
};

// "CL_INVALID_VALUE", or the number where <CL/cl.h> has no name for it.
std::string c_status(int32_t status);

}  // namespace clwhy::repro
