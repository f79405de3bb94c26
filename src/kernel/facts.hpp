// What clang found out about a program's kernels. A default value means "unknown".
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace clwhy::kernel {

// A place in the bytes that the compiler read. model::kernel_site() names it as the user knows it.
struct Position {
  uint32_t unit = 0;   // which of the linked sources
  std::string header;  // empty in the source's own text
  uint32_t line = 0, column = 0;

  auto operator<=>(const Position&) const = default;
};

// A #line directive: the line at `from` counts as `line` of `file`.
struct LineDirective {
  Position from;
  std::string file;  // empty if no directive has named one
  uint32_t line = 0;
};

// Whether a kernel does something, by itself or in what it calls.
struct Use {
  enum class When : uint8_t {
    never,
    unknown,
    aliased,  // through a pointer that may be this parameter, or may be another
    some_paths,
    every_path,
  };
  When when = When::unknown;
  std::vector<Position> where;  // the first few places

  bool possible() const { return when != When::never; }
  // The source does it, though a launch may take a path that does not.
  bool shown() const { return when >= When::some_paths; }
};

struct Field;

struct Type {
  enum class Kind : uint8_t { unknown, integer, floating, record, pointer, other };
  Kind kind = Kind::unknown;  // of a vector's or an array's elements
  std::string name;           // as declared, without qualifiers: "real", "uint", "struct body"
  std::string number;         // the built-in scalar or vector behind that name, if any: "float4"
  uint64_t size = 0, alignment = 0;  // 0 for void, images and the like
  std::vector<Field> fields;

  bool operator==(const Type&) const;
};

struct Field {
  std::string name;
  uint64_t offset = 0;
  Type type;

  bool operator==(const Field&) const = default;
};

// Clang 14 crashes on a defaulted comparison of a recursive type.
inline bool Type::operator==(const Type& other) const {
  return kind == other.kind && name == other.name && number == other.number && size == other.size &&
         alignment == other.alignment && fields == other.fields;
}

// What a kernel does with the value of a number that it is given, or with an image.
struct Roles {
  enum Pixels : uint8_t { floats = 1, signed_integers = 2, unsigned_integers = 4 };

  bool as_bits = false;    // it reinterprets, masks or shifts it, or takes its address
  bool as_number = false;  // it computes, compares or indexes with it
  bool as_factor = false;
  uint8_t pixels = 0;  // the kinds that it reads or writes
};

struct Parameter {
  enum class Kind : uint8_t { unknown, value, buffer, local, image, sampler, pipe, queue };
  Kind kind = Kind::unknown;
  std::string name;
  Type type;                 // of the value, of what a pointer points at, or "image2d_t"
  bool is_constant = false;  // a buffer in the __constant address space
  // As declared: `const` and __constant buffers are not writable, nor are read_only images.
  bool readable = true, writable = true;
  Position position;

  // What happens to its memory. An atomic operation is neither a read nor a write, but for a load.
  Use reads, writes, atomics;
  Use reads_first;  // reads and atomics that no write to it comes before
  Roles roles;

  bool takes_memory() const {
    return kind == Kind::buffer || kind == Kind::image || kind == Kind::pipe;
  }
  // Where the source does not tell, its qualifiers do.
  bool may_change() const { return writable ? writes.possible() || atomics.possible() : changes(); }
  bool changes() const { return writes.shown() || atomics.shown(); }
};

struct Kernel {
  enum Feature : uint8_t {
    barriers,
    collectives,  // work-group and sub-group functions, and async copies
    local_memory,
    global_id,
    global_size,  // or the global offset, or the linear id that derives from both
    group_ids,    // or the number of groups
    local_ids,    // or the local size, or a sub-group's id or size
    prints,
    program_variables,  // global variables, which outlive a launch
    stored_pointers,    // it follows pointers that are no arguments, such as those in SVM
    feature_count
  };
  Position position;
  bool has_signature = false;  // else `parameters` may lack some
  std::vector<Parameter> parameters;
  std::array<Use, feature_count> features;
  std::vector<std::string> macros;  // the -D names that its code expands
  // Why something is unknown: a clause, such as "it depends on __AMD__, which the driver may
  // define".
  std::string doubt;

  const Parameter& parameter(size_t index) const {
    static const Parameter unknown;
    return index < parameters.size() ? parameters[index] : unknown;
  }
  // By value, and so perhaps an offset or a length.
  bool may_take_integers() const {
    for (const Parameter& one : parameters)
      if (one.kind <= Parameter::Kind::value && one.type.kind != Type::Kind::floating) return true;
    return !has_signature;
  }
  bool may_use(Feature feature) const { return features[feature].possible(); }
  // Its work-items may wait for each other, or share local memory.
  bool may_cooperate() const {
    return may_use(barriers) || may_use(collectives) || may_use(local_memory);
  }
  // Its results may depend on the local size.
  bool sees_groups() const { return may_cooperate() || may_use(group_ids) || may_use(local_ids); }
  // It cannot tell one launch from several that cover the same work-items.
  bool splittable() const { return !may_use(global_size) && !sees_groups(); }
};

struct Facts {
  // Counts up when the helper's answers change, so that those kept in older traces are made anew.
  static constexpr uint32_t version = 3;

  std::map<std::string, Kernel> kernels;
  std::vector<std::string> headers;  // those that it read
  std::vector<LineDirective> line_directives;
  std::string failure;  // a clause that says why there are no kernels

  // One of which nothing is known, if there is none of that name.
  Kernel kernel(const std::string& name) const {
    if (const auto found = kernels.find(name); found != kernels.end()) return found->second;
    return {.doubt = failure.empty() ? "its source does not seem to define it" : failure};
  }
};

}  // namespace clwhy::kernel
