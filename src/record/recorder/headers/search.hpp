// Finds every file that a build may include, without running a compiler.
//
// It errs on the side of too many. Drivers differ in how they read options and in which folder they
// look first, so a name is tried in the including file's folder, the working directory and each -I
// folder, and all that are found count.
#pragma once

#include "record/recorder/headers/directives.hpp"
#include "trace/records.hpp"

namespace clwhy::recorder::headers {

inline constexpr size_t most_files = 4096, most_bytes = size_t{64} << 20;  // for one build

class Search {
 public:
  using State = trace::header::State;
  // Hears of each file once. `contents` is empty unless the file is `stored`.
  using Sink = void(void* context, State state, std::string_view path, std::string_view contents);

  Search(std::string_view directory, Sink* sink, void* context);

  void add_options(std::string_view options);
  // `folder` is where the source lies, or empty.
  void add_directives(std::string_view directives, std::string_view folder = {});
  void run();

 private:
  struct Include {
    String operand, folder;
    bool is_settled, is_exact;
  };

  void add_words(const Vector<String>& words);
  void add_include(std::string_view operand, std::string_view folder);
  void follow(size_t include);
  void look_for(std::string_view operand, std::string_view own_folder);
  void visit(std::string_view folder, std::string_view name);

  std::string_view directory_;
  Sink* sink_;
  void* context_;
  Macros macros_;
  Vector<String> folders_;
  Vector<Include> includes_;
  Vector<uint64_t> visited_;  // hashes of paths, sorted
  size_t files_ = 0, bytes_ = 0;
  bool failed_ = false;
};

}  // namespace clwhy::recorder::headers
