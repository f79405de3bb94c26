// Folds lines of C that repeat, apart from their numbers, into loops.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::repro {

// C text whose numbers are kept apart from it.
class Code {
 public:
  enum Style : char {
    decimal = 'd',
    hexadecimal = 'x',
    float_bits = 'f',
    double_bits = 'g',
    offset = 'o',       // " + 4", or nothing for 0
    base = 'b',         // "4 + ", or nothing for 0
    factor = 'm',       // "4 * ", or nothing for 1
    source_file = 's',  // the path of the file with this number, as a C string
    binary_file = 'p',
    data_file = 'c',
  };

  Code() = default;
  Code(std::string text) : shape_(std::move(text)) {}  // which has no control characters but \n
  Code(const char* text) : shape_(text) {}
  static Code number(uint64_t value, Style style = decimal);

  Code& operator+=(const Code& more);
  friend Code operator+(Code code, const Code& more) { return code += more; }
  std::string text() const;

 private:
  friend class LoopFolder;
  std::string shape_;  // with a marker and a style for each number
  std::vector<uint64_t> numbers_;
  int depth_ = 0;  // of the loops in it
};

class LoopFolder {
 public:
  // Numbers that follow no progression are read from an array, `recorded`.
  std::vector<Code> fold(std::vector<Code> lines);
  std::string table_definition() const;  // empty if no loop needs it

 private:
  std::vector<Code> fold_once(std::vector<Code> lines, size_t longest_period);
  Code loop(const Code* first, size_t period, size_t repeats);
  Code varying(const std::vector<uint64_t>& values, Code::Style style, char counter);

  std::vector<uint64_t> table_;
  std::map<std::vector<uint64_t>, size_t> columns_;  // where each starts in the table
};

// "data/4.bin" for Code::data_file and "4".
std::string file_path(Code::Style style, std::string_view number);

// A string literal that means exactly these bytes.
std::string c_string(std::string_view text);

// Letters, digits and harmless punctuation alone: fit for a comment.
std::string c_comment_text(std::string_view text);

}  // namespace clwhy::repro
