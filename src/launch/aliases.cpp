#include "launch/aliases.hpp"

#include "opencl/source_scan.hpp"

namespace clwhy::detail {

TypeAliases find_type_aliases(const opencl::Tokens& tokens) {
  TypeAliases aliases;
  int depth = 0;
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    depth += at->is("{") - at->is("}");
    if (depth != 0 || !at->is("typedef") || !at->certain) continue;
    // Nothing but words may follow: no pointer, array, struct or attribute.
    std::string words;
    auto end = at + 1;
    for (; end != tokens.end() && end->is_identifier() && end->certain; ++end) {
      const auto known = aliases.find(end->text);
      words += (known == aliases.end() ? end->text : known->second) + " ";
    }
    if (end == tokens.end() || !end->is(";")) continue;
    for (const opencl::Parameter& declared : opencl::parse_parameters(words)) {
      if (declared.kind == opencl::Parameter::Kind::value && declared.name == end[-1].text)
        aliases[declared.name] = declared.type;
    }
  }
  return aliases;
}

}  // namespace clwhy::detail
