#include "record/recorder/sites/python.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "os/file.hpp"
#include "record/recorder/calls/thread.hpp"
#include "record/recorder/entry/linker.hpp"
#include "record/recorder/sites/site_table.hpp"
#include "record/recorder/support/own_work.hpp"

namespace clwhy::recorder::python {
namespace {

// Offsets into the interpreter's structures, which are fixed within a minor version.
struct Version {
  int minor;
  int thread_frame, inner_frame;  // the second is -1 where the thread points at the frame itself
  int frame_back, frame_code, frame_position;
  int code_file;          // the function's name follows it
  int code_instructions;  // 0 where a frame's position is an index, not a pointer
  int bytes_per_index;
  int ascii_text;  // other text starts `wide_text` in
  int wide_text;
};
constexpr Version versions[] = {
    {8, 24, -1, 24, 32, 104, 104, 0, 1, 48, 72}, {9, 24, -1, 24, 32, 104, 104, 0, 1, 48, 72},
    {10, 24, -1, 24, 32, 96, 104, 0, 2, 48, 72}, {11, 56, 8, 48, 32, 56, 112, 184, 0, 48, 72},
    {12, 56, 0, 8, 0, 56, 112, 192, 0, 40, 56},  {13, 72, -1, 8, 0, 56, 112, 200, 0, 40, 56},
    {14, 72, -1, 8, 0, 56, 112, 208, 0, 40, 56},
};
constexpr int object_type = 8, text_length = 16, text_state = 32;

// These functions are safe without the GIL: Python's own fault handler relies on that.
struct Interpreter {
  const Version* version;
  const char* (*this_thread)();
  int (*is_initialized)();
  int (*line_at)(const void* code, int byte_offset);
  const void *code_type, *text_type;
} interpreter;

// Every read is checked, in case a build of Python lays things out otherwise.
template <class T = const char*>
T peek(const char* object, int offset) {
  T value{};
  if (object && local().thread->readable.has(object + offset, sizeof value))
    std::memcpy(&value, object + offset, sizeof value);
  return value;
}

// A `str`, as CPython keeps it: one, two or four bytes for each character.
struct PythonText {
  const char* data = "";
  size_t length = 0, width = 1;

  explicit PythonText(const char* object) {
    if (peek(object, object_type) != interpreter.text_type) return;
    const auto state = peek<uint8_t>(object, text_state);
    const bool is_compact = state & 0x20, is_ascii = state & 0x40;
    if (!is_compact) return;
    width = state >> 2 & 7;
    length = peek<size_t>(object, text_length);
    data = object + (is_ascii ? interpreter.version->ascii_text : interpreter.version->wide_text);
  }

  uint32_t at(size_t i) const {
    uint32_t character = 0;
    std::memcpy(&character, data + i * width, width);
    return character;
  }
};

// Python hands undecodable bytes of a path on as lone surrogates; they become bytes again.
struct Utf8 {
  char text[1024];

  explicit Utf8(const PythonText& source) {
    char* out = text;
    for (size_t i = 0; i < source.length && out + 4 < std::end(text); i++) {
      const uint32_t character = source.at(i);
      const bool is_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
      const int tail = is_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
      *out++ = static_cast<char>(tail ? 0xff80 >> tail | character >> 6 * tail : character);
      for (int part = tail - 1; part >= 0; part--)
        *out++ = static_cast<char>(0x80 | (character >> 6 * part & 0x3f));
    }
    *out = '\0';
  }
};

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  const auto is_same = [](char typed, char wanted) {
    return (typed == '\\' ? '/' : typed) == wanted;
  };
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) {
    return std::search(text.begin(), text.end(), part.begin(), part.end(), is_same) != text.end();
  });
}

bool is_installed(std::string_view file) {
  return contains_any(file, {"-packages/", "/lib/python3", "/lib64/python3"}) ||
         file.find("\\Lib\\") != std::string_view::npos;
}

// pyopencl's own lines, and generated code that the user did not type, say nothing.
bool is_worth_showing(std::string_view file) {
  if (file.starts_with('<'))
    return file == "<string>" || file.starts_with("<stdin") || file.starts_with("<ipython") ||
           file.starts_with("<python-input");
  return !file.empty() && !(is_installed(file) && contains_any(file, {"/pyopencl/", "/pytools/"}));
}

// exec() and compile() name their code `<string>`, or whatever the caller makes up. A whole path is
// believed: a notebook's cells and an archive's modules have one, and no file.
ScriptSite::Source source_of(const char* file) {
  using Source = ScriptSite::Source;
  const std::string_view name = file;
  if (contains_any(name, {"/_pytest/"})) return Source::test_runner;
  if (is_installed(name)) return Source::installed;
  if (name.starts_with('<')) return name == "<string>" ? Source::generated : Source::users;
  const bool is_real =
      os::is_absolute(name) || os::status_of(file).kind == os::FileStatus::Kind::regular;
  return is_real ? Source::users : Source::generated;
}

int byte_offset_in(const char* frame, const char* code) {
  const Version& version = *interpreter.version;
  if (!version.code_instructions)
    return peek<int>(frame, version.frame_position) * version.bytes_per_index;
  return static_cast<int>(peek(frame, version.frame_position) - (code + version.code_instructions));
}

// Its id is 0 if the frame is not worth showing.
const ScriptSite& site_of_frame(const char* frame, const char* code) {
  const Version& version = *interpreter.version;
  const PythonText file(peek(code, version.code_file));
  const char* name = peek(code, version.code_file + 8);
  const int offset = byte_offset_in(frame, code);
  // Code objects are freed and their addresses used again, in a notebook all the time. The fields
  // before the file's name hold the first line's number and the addresses of constants and names.
  const uint64_t key =
      mix(mix(hash_of(file.data, file.length * file.width).low,
              hash_of(code + text_length, version.code_file + 16 - text_length).low),
          mix(to_word(code), uint64_t{code_generation} << 32 | static_cast<uint32_t>(offset)));
  ScriptSite& known = local().thread->script_sites[key % std::size(local().thread->script_sites)];
  if (known.key == key) return known;

  const OwnWork work("finding a call's site");
  const Utf8 path(file), function{PythonText(name)};
  known = {key, 0, source_of(path.text)};
  if (!is_worth_showing(path.text)) return known;
  const ScriptLine line{path.text, function.text,
                        static_cast<uint32_t>(std::max(interpreter.line_at(code, offset), 0))};
  known.id = intern_site(*current_stream(), {}, &line);
  return known;
}

template <class T>
bool bind(T& pointer, const char* name) {
  pointer = reinterpret_cast<T>(first_definition_of(name));
  return pointer;
}

bool find_interpreter(Interpreter& found) {
  const char* (*version_text)() = nullptr;
  if (sizeof(void*) != 8 || !bind(version_text, "Py_GetVersion")) return false;
  const char* text = version_text();
  if (std::strncmp(text, "3.", 2) != 0 || std::strstr(text, "free-threading")) return false;
  for (const Version& version : versions)
    if (version.minor == std::strtol(text + 2, nullptr, 10)) found.version = &version;
  keep_loaded(reinterpret_cast<void*>(version_text));
  return found.version && bind(found.this_thread, "PyGILState_GetThisThreadState") &&
         bind(found.is_initialized, "Py_IsInitialized") &&
         bind(found.line_at, "PyCode_Addr2Line") && bind(found.code_type, "PyCode_Type") &&
         bind(found.text_type, "PyUnicode_Type");
}

}  // namespace

constinit std::atomic<bool> is_present{false};

void bind_interpreter() {
  static std::atomic<bool> claimed;
  if (!claimed.exchange(true)) is_present = find_interpreter(interpreter);
}

uint32_t site_in_script(const Site& native) {
  constexpr int deepest_frame = 64;
  // While Python shuts down, it frees the frames of threads that are still running.
  if (!interpreter.is_initialized()) return native.id;
  const Version& version = *interpreter.version;
  const char* frame = peek(interpreter.this_thread(), version.thread_frame);
  if (version.inner_frame >= 0) frame = peek(frame, version.inner_frame);
  uint32_t in_package = 0, generated = 0;
  for (int depth = 0; frame && depth < deepest_frame; depth++) {
    constexpr uintptr_t reference_tag = 3;
    const auto* code =
        from_word<const char*>(peek<uintptr_t>(frame, version.frame_code) & ~reference_tag);
    if (peek(code, object_type) == interpreter.code_type) {
      const ScriptSite& site = site_of_frame(frame, code);
      using Source = ScriptSite::Source;
      // Whatever started pytest says nothing of an installed package's test.
      if (site.source == Source::test_runner) break;
      if (site.id && site.source == Source::users) return site.id;
      if (site.id && site.source == Source::installed) {
        in_package = in_package ? in_package : site.id;
        generated = 0;
      } else if (!generated) {
        generated = site.id;
      }
    }
    frame = peek(frame, version.frame_back);
  }
  return generated ? generated : in_package ? in_package : native.id;
}

}  // namespace clwhy::recorder::python
