// The part of kernels.hpp that names places in kernel source.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/describe.hpp"
#include "model/kernels.hpp"
#include "os/paths.hpp"
#include "text/paths.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::model {
namespace {

// The run may be in a home folder, and must not wait for a search of it.
constexpr size_t most_subfolders = 100, most_source_bytes = 16 << 20;
constexpr size_t shortest_source_file = 16;

// Programs read files in text mode, and drop what has no meaning at either end.
std::string without_line_dressing(std::string text) {
  std::erase(text, '\r');
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::set<std::string> folders_of_run(const Model& model) {
  std::set<std::string> folders{"."};
  const auto add = [&](const std::string& recorded) {
    for (const std::string& path : text::local_paths(recorded)) folders.insert(path);
  };
  for (const Process& process : model.processes) {
    add(text::native_path("..", process.executable));
    for (const std::string& word : process.command_line)  // a script, or the .cl file itself
      for (const std::string& path : text::local_paths(word))
        if (os::is_regular_file(path)) folders.insert(os::folder_of(path));
  }
  for (const Program& program : model.programs)
    for (const Program::Build& build : program.builds) {
      add(build.directory);
      for (const std::string& option : kernel::split_options(build.options))
        if (option.starts_with("-I")) add(text::native_path(option.substr(2), build.directory));
    }
  return folders;
}

// By path: those in the run's folders, and one level below.
std::map<std::string, std::string> read_source_files(const Model& model) {
  std::map<std::string, std::string> files;
  size_t bytes_left = most_source_bytes;
  const auto read_from = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths)
      if (text::lower_case(path).ends_with(".cl") && !files.contains(path))
        if (const auto text = os::read_file(path, bytes_left); text && text->size() < bytes_left) {
          bytes_left -= text->size();
          files[path] = without_line_dressing(*text);
        }
  };
  std::set<std::string> seen;
  for (const std::string& given : folders_of_run(model)) {
    const std::string folder = os::real_path(given);
    if (folder.empty() || !seen.insert(folder).second) continue;
    const std::vector<std::string> entries = os::list_folder(folder);
    read_from(entries);
    size_t subfolders = 0;
    for (const std::string& entry : entries)
      if (subfolders < most_subfolders && os::name_of(entry).find('.') == std::string::npos &&
          os::is_folder(entry)) {
        subfolders++;
        read_from(os::list_folder(entry));
      }
  }
  return files;
}

uint32_t newlines_in(std::string_view text) { return std::ranges::count(text, '\n'); }

// Of files that overlap, the longest is kept; of equal ones, the one with the shortest path.
std::vector<Program::File> files_in(const std::string& source,
                                    const std::map<std::string, std::string>& files) {
  std::vector<Program::File> found;
  for (const auto& [path, whole] : files) {
    const std::string_view text = text::trim(whole);
    const size_t at = text.size() < shortest_source_file ? std::string::npos : source.find(text);
    if (at == std::string::npos) continue;
    const uint32_t skipped = newlines_in({whole.data(), text.data()});
    found.push_back(
        {path, 1 + newlines_in({source.data(), at}), 1 + newlines_in(text), 1 + skipped});
  }
  std::ranges::stable_sort(found, {}, [](const Program::File& it) {
    return std::pair(-int64_t{it.lines}, it.path.size());
  });
  std::vector<Program::File> kept;
  for (const Program::File& file : found)
    if (std::ranges::none_of(kept, [&](const Program::File& other) {
          return other.holds(file.from) || file.holds(other.from);
        }))
      kept.push_back(file);
  return kept;
}

std::string line_of_text(std::string_view text, uint32_t line) {
  for (; line > 1 && !text.empty(); line--)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return line ? without_line_dressing(std::string(text.substr(0, text.find('\n')))) : "";
}

}  // namespace

std::vector<std::string> add_source_files(Model& model) {
  if (model.programs.empty()) return {};
  const std::map<std::string, std::string> files = read_source_files(model);
  std::vector<std::string> chunks;
  for (const Program& program : model.programs) {
    if (files.empty() || program.origin != Program::Origin::source || program.code.empty() ||
        !program.code[0])
      continue;
    const Blob& code = model.blobs[program.code[0]];
    const auto [found, added] = model.source_files.try_emplace(code.hash.low);
    if (!added) continue;
    for (const Program::File& file :
         found->second = files_in(without_line_dressing(code.bytes), files)) {
      trace::ChunkBuilder chunk;
      chunk.add(trace::Kind::source_file, 0,
                {code.hash.low, file.from, file.lines, file.first_line},
                {{trace::source_file::path, file.path}});
      chunks.emplace_back(chunk.bytes());
    }
  }
  return chunks;
}

KernelSite kernel_site(const Model& model, ObjectId program, uint32_t line, uint32_t column,
                       const std::string& header, CallId last) {
  if (const auto units = source_compilations(model, program, last);
      units.size() == 1 && units[0].program != program)
    return kernel_site(model, units[0].program, line, column, header, units[0].build->call);
  KernelSite site{header, line, column};
  if (!program) return site;
  const Program& made = model.program(program);
  if (header.empty()) {
    site.file = fmt::format("<source of {}>", name_object(model, program));
    site.text = line_of_text(model.source_of(program), line);
    const auto files = made.code.empty() || !made.code[0]
                           ? model.source_files.end()
                           : model.source_files.find(model.blobs[made.code[0]].hash.low);
    if (files != model.source_files.end())
      for (const Program::File& file : files->second)
        if (file.holds(line))
          site = {file.path, line - file.from + file.first_line, column, site.text};
  } else if (const Program::Build* build = build_before(model, program, last)) {
    if (const Program::Header* found = find_header(*build, header))
      site = {text::native_path(found->path), line, column,
              line_of_text(model.blobs[found->blob].bytes, line)};
  }
  for (const kernel::LineDirective& directive : made.line_directives) {
    if (directive.from.header != header || directive.from.line > line) continue;
    if (!directive.file.empty()) site.file = directive.file;
    site.line = line - directive.from.line + directive.line;
  }
  return site;
}

KernelSite kernel_site(const Model& model, const Function& function,
                       const kernel::Position& position) {
  const std::vector<Compilation> units =
      source_compilations(model, function.program, function.build);
  if (position.unit >= units.size()) return {};
  const auto& [program, build] = units[position.unit];
  return kernel_site(model, program, position.line, position.column, position.header, build->call);
}

std::string describe_site(const KernelSite& site) {
  return fmt::format("{}:{}", text::base_name(site.file), site.line);
}

std::string quote_line(const KernelSite& site) {
  constexpr size_t most = 160, before_column = 40;
  if (site.text.size() <= most)
    return fmt::format("  {:>4} |  {}", site.line, text::trim(site.text));
  const size_t start =
      std::clamp<size_t>(site.column, before_column, site.text.size()) - before_column;
  return fmt::format("  {:>4} |  {}{}{}", site.line, start ? "..." : "",
                     site.text.substr(start, most), start + most < site.text.size() ? "..." : "");
}

KernelSite named_site(const Model& model, const Function* function, uint32_t unit,
                      KernelSite site) {
  if (site.file.starts_with("./")) site.file.erase(0, 2);
  if (!site.file.empty() || !function) return site;
  // The source may have come from the checker's cache, and then differs from the trace's.
  const KernelSite named = kernel_site(model, *function, {unit, "", site.line, site.column});
  site.file = named.file;
  if (text::trim(named.text) == text::trim(site.text)) site.line = named.line;
  return site;
}

}  // namespace clwhy::model
