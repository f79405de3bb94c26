#include "text/secrets.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "text/quantity.hpp"

namespace clwhy::text {
namespace {

using std::string_view;
using namespace std::string_view_literals;

struct VariableFamily {
  string_view prefix, names;
};

constexpr VariableFamily known_variables[] = {
    {"OCL_ICD_",
     "vendors filenames debug enable_trace platform_sort default_platform assume_icd_extension "},
    {"OPENCL_", "layers vendor_path "},
    {"CL_",
     "log_errors config_use_vectorizer config_devices config_cpu_target_arch "
     "config_cpu_vectorizer_mode config_cpu_force_private_mem_size "
     "config_cpu_force_local_mem_size "},
    {"POCL_",
     "affinity binary_specialize_wg cache_dir cpu_max_cu_count cpu_min_cu_count debug devices "
     "extra_build_flags kernel_cache kernellib_name llvm_cpu_name max_pthread_count "
     "max_work_group_size memory_limit pthread_min_threads sigfpe_handler tracing "
     "vectorizer_remarks work_group_method work_group_specialization "},
    {"RUSTICL_", "enable features debug device_type cl_version max_work_groups "},
    {"OCLGRIND_",
     "build_options check_api compute_units constant_mem_size data_races global_mem_size "
     "local_mem_size max_errors max_wgsize num_threads plugins quick uninitialized "},
    {"PYOPENCL_", "ctx no_cache build_options compiler_output "},
    {"OPENCV_OPENCL_", "device runtime cache_enable cache_dir build_extra_options "},
    {"CUDA_", "visible_devices device_order cache_disable cache_path cache_maxsize "},
    {"ROCR_", "visible_devices "},
    {"GPU_",
     "device_ordinal force_64bit_ptr max_alloc_percent max_heap_size max_hw_queues "
     "max_workgroup_size single_alloc_percent use_sync_objects "},
    {"AMD_OCL_", "build_options build_options_append "},
    {"VIV_", "debug profile mgpu_affinity ocl_use_multi_device "},
    {"CLWHY_", "device "}};

constexpr string_view blanks = " \t\r\n\0"sv, quotes = "'\"";

bool has(string_view set, char c) { return set.find(c) != set.npos; }
// Unlike starts_with, this needs no C++ runtime when it is not optimised.
bool begins(string_view text, string_view front) { return text.rfind(front, 0) == 0; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return is_upper(c) || (c >= 'a' && c <= 'z'); }
bool is_in_name(char c) { return is_letter(c) || (c >= '0' && c <= '9') || has("_-.", c); }

bool contains_any(string_view name, std::initializer_list<string_view> parts) {
  const auto same = [](char a, char b) { return (is_upper(a) ? a + 32 : a) == b; };
  return std::any_of(parts.begin(), parts.end(), [&](string_view part) {
    return std::search(name.begin(), name.end(), part.begin(), part.end(), same) != name.end();
  });
}

// `--api-key`, `GPU_password` and `authToken` do; `--key-size` and `--max-tokens` do not.
bool names_secret(string_view name) {
  bool is_secret = contains_any(name, {"passw", "passphrase", "secret", "credential", "authoriz",
                                       "cookie", "apikey", "accesskey", "privatekey"});
  string_view last;
  for (size_t begin = 0, end; begin < name.size(); begin = std::max(end, begin + 1)) {
    for (end = begin; end < name.size() && is_letter(name[end]); end++)
      if (end > begin && is_upper(name[end]) && !is_upper(name[end - 1])) break;
    if (end == begin) continue;
    last = {&name[begin], end - begin};
    const size_t tail = std::min<size_t>(last.size(), 5);
    is_secret |=
        is_one_of(last, "key pass pwd pw auth oauth bearer jwt pat sig signature creds ") ||
        is_one_of({last.end() - tail, tail}, "token ");
  }
  return is_secret && name != "PWD" &&
         !is_one_of(last, "file path dir size length len bits count type stdin ");
}

bool looks_like_token(string_view word) {
  const bool has_digit = word.find_first_of("0123456789") != word.npos;
  for (const string_view start : {"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "sk-",
                                  "sk_live_", "xoxb-", "xoxp-", "hf_", "AKIA", "AIza", "eyJ"})
    if (word.size() >= 20 && begins(word, start) && has_digit && word.find('.') >= 20) return true;
  return false;
}

// Copies the text onto itself from left to right, and leaves out the secrets.
class Masker {
 public:
  explicit Masker(std::span<char> text) : text_(text.data(), text.size()), out_(text.data()) {}

  size_t run() {
    while (at_ < text_.size()) is_in_name(text_[at_]) ? take_name() : keep(1);
    return out_ - text_.data();
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : 0; }
  size_t find(string_view any) const {
    return std::min(text_.find_first_of(any, at_), text_.size());
  }

  void keep(size_t count) {
    for (; count && at_ < text_.size(); count--) {
      const char c = *out_++ = text_[at_++];
      if (!c) is_script_ = std::exchange(script_is_next_, false);
      if (!c || (has(quotes, c) && previous_ != '\\'))
        quote_ = !c || c == quote_ ? '\0' : quote_ ? quote_ : c;
      previous_ = c;
    }
  }

  void mask_until(size_t end) {
    if (end == at_) return;
    out_ = std::fill_n(out_, std::min<size_t>(end - at_, 3), '*');
    at_ = end;
    previous_ = '*';
  }

  // A value ends as a shell's word does. If `is_whole`, it fills the argument or the quotes that it
  // stands in.
  void mask_value(bool is_whole) {
    if (is_whole && !quote_) return mask_until(find("\0"sv));
    size_t end = at_;
    for (char inner = 0; end < text_.size() && text_[end]; end++) {
      const char c = text_[end];
      if (c == '\\' && end + 1 < text_.size() && text_[end + 1]) {
        if (has(quotes, text_[++end]) && (!inner || inner == '\\')) inner = inner ? '\0' : '\\';
      } else if (inner) {
        if (c == inner) inner = 0;
      } else if (has(quotes, c) && (c != quote_ || end == at_)) {
        inner = c;
      } else if (c == quote_ || (!is_whole && (has(blanks, c) || has(";&|", c)))) {
        break;
      }
    }
    mask_until(end);
  }

  void mask_next_word() {
    const bool is_argument = !peek();
    keep(is_argument);
    while (!is_argument && peek() && (has(blanks, peek()) || (peek() == '\\' && peek(1) == '\n')))
      keep(1);
    if (peek() != '-' || peek(1) != '-') mask_value(is_argument);
  }

  // At USER:PASSWORD@HOST or, with `is_url`, at TOKEN@HOST too. A password may hold any sign.
  void mask_credentials(bool is_url) {
    string_view word(text_.data() + at_, std::min<size_t>(text_.size() - at_, 1024));
    word = {word.data(), std::min(word.find_first_of(" \t\r\n\0'\""sv), word.size())};
    const size_t slash = word.find('/'), colon = word.find(':');
    const bool has_password = colon < slash && !word.starts_with('[') &&
                              word.find_first_not_of("0123456789", colon + 1) < slash;
    const size_t sign = word.rfind('@', has_password ? word.npos : slash);
    if (sign != word.npos && (is_url || (has_password && sign > colon))) mask_until(at_ + sign);
  }

  void take_name() {
    size_t size = 0;
    while (is_in_name(peek(size))) size++;
    const string_view name(&text_[at_], size);
    if (looks_like_token(name)) return mask_until(at_ + size);
    // These are told before `keep` overwrites the name.
    const char before = previous_, after = peek(size);
    const bool is_secret = names_secret(name), is_option = name[0] == '-';
    const bool takes_login = name == "-u" || is_one_of(name, "--user --proxy-user ");
    const bool is_bearer = is_one_of(name, "bearer ");
    const bool is_whole =
        (!before && !is_script_ && has_arguments_) || (before && before == quote_);
    if (is_option && name.ends_with('c') && !begins(name, "--")) script_is_next_ = !after;
    p_is_password_ |= begins(name, "mysql") || is_one_of(name, "mariadb sshpass login ");

    if (p_is_password_ && begins(name, "-p") && has(blanks, before)) {
      keep(2);
      p_is_password_ = false;
      return has(blanks, peek()) ? mask_next_word() : mask_value(is_whole);
    }
    if (after == ':' && peek(size + 1) == '/' && peek(size + 2) == '/') {
      keep(size + 3);
      return mask_credentials(true);
    }
    if (after == ':' && !is_secret) {
      const size_t start = at_;
      if (mask_credentials(false); at_ != start) return;
    }
    keep(size);
    if (takes_login && (after == '=' || has(blanks, after))) {
      keep(1);
      if (const size_t colon = find(":"); colon < find(blanks)) {
        keep(colon + 1 - at_);
        mask_value(!after);
      }
    } else if (is_secret && (has(blanks, after) || (after == quote_ && has(blanks, peek(1))))) {
      keep(!has(blanks, after));
      if (is_option || is_bearer) mask_next_word();
    } else if (is_secret) {
      mask_after_sign(is_whole);
    }
  }

  // NAME=VALUE, a header's `NAME: VALUE`, or JSON's "NAME": "VALUE".
  void mask_after_sign(bool is_whole) {
    const size_t closing = peek() == '\\' && has(quotes, peek(1)) ? 2 : has(quotes, peek());
    const char sign = peek(closing);
    if ((sign != '=' && sign != ':') || (sign == ':' && peek(closing + 1) == ':')) return;
    keep(closing + 1);
    const bool is_header = sign == ':' && !closing && peek() == ' ';
    while (sign == ':' && peek() == ' ') keep(1);
    if (is_header && !quote_) return mask_until(find("\n\0"sv));
    if (peek() == quote_ && has(blanks, peek(1))) return;  // it is empty
    mask_value(is_header || (is_whole && !closing));
  }

  string_view text_;
  char* out_;
  size_t at_ = 0;
  char previous_ = 0, quote_ = 0;  // the last character kept, and the quote that is open
  bool has_arguments_ = has(text_, '\0');
  bool is_script_ = false, script_is_next_ = false;  // the argument after a shell's -c
  bool p_is_password_ = false;
};

}  // namespace

bool is_known_variable(string_view entry) {
  const string_view name(entry.data(), std::min(entry.find('='), entry.size()));
  return std::any_of(std::begin(known_variables), std::end(known_variables), [&](const auto& it) {
    return begins(name, it.prefix) &&
           is_one_of({name.begin() + it.prefix.size(), name.end()}, it.names);
  });
}

size_t mask_secrets(std::span<char> text) { return Masker(text).run(); }

}  // namespace clwhy::text
