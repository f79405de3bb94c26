// The copy that counts regions, marks the sectors that it touches, and logs addresses.
#include "kernel/helper/check/joins.hpp"
#include "kernel/helper/profile/copy.hpp"

extern const char clwhy_counting_runtime[];

namespace clwhy::kernel::profile {
namespace {

std::string layout_macros(const Outline& outline) {
  using Layout = CountingLayout;
  const Layout layout(outline);
  std::string text;
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, uint64_t>>{
           {"COUNT_SHIFT", Layout::count_shift},
           {"LOG_SHIFT", Layout::log_shift},
           {"SKIP_UNLOGGED", Layout::skip_unlogged},
           {"KEY_REGION", Layout::key_region},
           {"LOG_CAPACITY", Layout::log_capacity},
           {"LOG_USED", Layout::log_used},
           {"LOCAL_SIZE", Layout::local_size},
           {"HEADER_WORDS", Layout::header_words},
           {"SLOTS", Layout::slots},
           {"TABLE_BYTES", Layout::table_bytes},
           {"SECTOR_BYTES", Layout::sector_bytes},
           {"WINDOW", Layout::window},
           {"REGIONS", outline.regions.size()},
           {"HAS_BARRIERS", outline.has_barriers},
           {"TOTALS", layout.totals},
           {"TABLES", layout.tables},
           {"LOG", layout.log}})
    text += concat("#define CLWHY_", name, " ", value, "u\n");
  return text;
}

// The variable that holds the `when` of a region's code.
std::string when_in(const Outline& outline, uint32_t region) {
  const uint32_t scope = outline.regions[region].scope;
  return outline.regions[scope].kind == Outline::Region::loop ? concat("clwhy_when", scope)
                                                              : "clwhy_when";
}

void count_region(const Survey& survey, uint32_t id, Copy& copy) {
  const Outline::Region& region = survey.outline.regions[id];
  const RegionCode& code = survey.regions[id];
  const std::string when = when_in(survey.outline, id);
  const std::string count = check::call_text("clwhy_count", "clwhy_s", id, when);
  if (region.kind == Outline::Region::loop) {
    copy.wrap(
        code.whole,
        concat("{ uint ", when, " = ",
               check::call_text("clwhy_enter", when_in(survey.outline, region.parent), id), "; "),
        " }");
    copy.wrap(code.span, concat("{ ", when, "++; ", count, "; "), " }");
  } else if (region.kind == Outline::Region::copy) {
    copy.wrap(code.span, concat("clwhy_count_copy(clwhy_s, ", id, ", "), ")");
  } else if (code.form == RegionCode::function) {
    copy.wrap({code.span.begin + 1, code.span.end - 1}, count + "; ");
  } else if (code.form == RegionCode::expression) {
    copy.wrap(code.span, "(" + count + ", ", ")");
  } else {
    const bool needs_braces = code.form == RegionCode::statement;
    copy.wrap(code.span, (needs_braces ? "{ " : "") + count + "; ", needs_braces ? " }" : "");
  }
}

void join_paths(const Survey& survey, const clang::FunctionDecl& function, Copy& copy) {
  const bool with_joins = survey.outline.has_barriers;
  std::vector<check::Edit> edits;
  check::Exits exits;
  if (&function == &survey.flow.kernel || (with_joins && function.getReturnType()->isVoidType()))
    exits = check::add_exits(survey.splicer, function, with_joins, edits);
  if (with_joins)
    check::mark_joins(survey.splicer, survey.expansion.text(), function.getBody(), edits);
  for (const check::Edit& edit : edits) copy.replace(edit.span, edit.text);
  for (const auto& [result, label] : exits) {
    const clang::Expr* value = result->getRetValue();
    copy.replace(survey.splicer.span_of(result->getReturnLoc()), value ? "do { " : "goto " + label);
    if (value) copy.wrap(survey.span_of(value), "", "; goto " + label + "; } while (0)");
  }
}

}  // namespace

std::string counting_copy(Survey& survey) {
  const Outline& outline = survey.outline;
  Copy copy(survey);
  for (uint32_t id = 0; id < outline.regions.size(); id++) count_region(survey, id, copy);
  for (size_t i = 0; i < outline.accesses.size(); i++) {
    const Outline::Access& access = outline.accesses[i];
    if (!access.has_address) continue;
    const int marks = access.space == Space::local ? 0
                                                   : (access.touch != trace::Touch::store) |
                                                         (access.touch != trace::Touch::load) << 1;
    copy.redirect(i, "clwhy_at_" + space_suffix(survey.accesses[i]),
                  concat("clwhy_s, ", access.region, ", ", outline.regions.size() + i, ", ",
                         when_in(outline, access.region), ", ", access.object, ", ", marks, ", ",
                         outline.objects[access.object].sample_shift, ", ", access.bytes));
  }
  for (const clang::FunctionDecl* function : survey.flow.functions)
    join_paths(survey, *function, copy);
  const size_t end = survey.regions[0].span.end - 1;
  copy.replace({end, end}, "clwhy_end(clwhy_s); ");
  return copy.finish(layout_macros(outline) + check::define_join(survey.request.is_for_cpu) +
                         clwhy_counting_runtime,
                     outline.has_barriers ? "clwhy_begin(clwhy_s, clwhy_io); "
                                          : "if (!clwhy_begin(clwhy_s, clwhy_io)) return; ",
                     [&](const CallCode& code) {
                       return check::call_text("clwhy_call", when_in(outline, code.region),
                                               &code - survey.calls.data());
                     });
}

}  // namespace clwhy::kernel::profile
