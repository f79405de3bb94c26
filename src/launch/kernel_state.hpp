#pragma once

#include <list>

#include "launch/program_state.hpp"
#include "launch/vectorize.hpp"

namespace clwhy::detail {

/// An argument as the driver takes it, kept so that any build of the kernel can be given it.
struct Argument {
  std::uint64_t stamp = 0;  ///< When it last changed; 0 while unset.
  std::string bytes;        ///< Empty for local memory.
  std::size_t local_bytes = 0;
  std::shared_ptr<MemoryState> memory;
  std::size_t offset = 0;  ///< Of a slice, in bytes.
  std::size_t memory_bytes = 0;
  std::size_t element_bytes = 0;
  std::shared_ptr<SamplerState> sampler;

  /// What the caller passed, so that passing the same again needs no checks.
  ArgumentView::Kind kind = ArgumentView::Kind::null;
  ValueType type;
  std::uint64_t given = 0;  ///< A value of up to 8 bytes, before any conversion.
};

/// The arguments that an element-wise kernel has after the user's.
enum class Hidden : unsigned char { first, end, span, count };

struct KernelParameter : Parameter {
  ValueType scalar;       ///< Its type, or a vector's component type; `other` if unknown.
  std::size_t lanes = 1;  ///< 4 for float4, and for float3.
  bool in_constant_memory = false;
  bool indexed = false;                     ///< An element-wise body uses `name[i]`.
  bool assigned = false;                    ///< It has `name[i] =`, or the like.
  std::optional<std::size_t> shared_reach;  ///< See VectorBody::shared.
  std::size_t shift = 0;  ///< The hidden argument that takes a slice's offset; 0 if there is none.
};

/// Works out what the name of its type stands for.
KernelParameter describe_parameter(const Parameter& parameter);

/// The kernel in one flavor of its program.
struct KernelBuild {
  Flavor flavor;
  Handle<cl_kernel> handle;
  opencl::Limits limits;
  KernelFacts facts;
  std::uint64_t stamp = 0;  ///< It has every argument up to this one.
  opencl::Sizes ends{};     ///< Of a guard: where it stops, as last set.
};

/// The launches that cover a range: the main one, then any tails.
struct Plan {
  KernelBuild* build = nullptr;
  std::vector<opencl::WorkSize> parts;
  std::size_t span = 1;  ///< The elements of each work-item.
  /// The work-items that must run, for a plan that has a guard or tails.
  opencl::WorkSize whole{};
};

struct ElementwiseFacts {
  std::optional<VectorBody> vector;
  /// The body may see its launch, so it runs as one work-item for each element, as asked.
  bool as_asked = false;
  bool branches = false;        ///< So it may leave a null buffer alone,
  bool compares_index = false;  ///< and so a short one.
  bool light = false;           ///< A few additions and multiplications: no call, loop or division.
  std::size_t result_bytes = 0;  ///< Of a reduction.
};

struct KernelState {
  /// With `own`, adopts that kernel rather than making one.
  KernelState(std::shared_ptr<ProgramState> source, std::string kernel_name,
              Handle<cl_kernel> own = {});

  /// With `source`, the same kernel in that program, which may add or drop hidden arguments.
  std::shared_ptr<KernelState> clone(const std::shared_ptr<ProgramState>& source = nullptr) const;
  KernelBuild& build(Flavor flavor, Keep keep = Keep::on_disk);
  /// Null if the kernel cannot run with this BLOCK_LEN, or makes no use of it.
  KernelBuild* with_blocks(std::size_t length, Keep keep = Keep::on_disk);
  const KernelFacts& facts() const { return builds.front().facts; }
  bool vectorized() const { return elementwise && elementwise->vector; }
  ContextState& context() const { return *program->context; }

  void set(std::size_t index, const ArgumentView& view);
  void set_all(std::initializer_list<ArgumentView> views);
  // The library's own arguments, unchecked.
  void set_index(std::size_t index, std::uint64_t value);
  void set_memory(std::size_t index, std::shared_ptr<MemoryState> memory);
  void set_hidden(Hidden which, std::uint64_t value) {
    set_index(visible_count() + static_cast<std::size_t>(which), value);
  }
  void store(std::size_t index, Argument argument);
  /// Gives `target` the arguments that it lacks, and makes it the one that gets new ones at once.
  void select(KernelBuild& target);
  /// The arguments that the user sets.
  std::size_t visible_count() const { return arguments.size() - hidden; }
  /// "argument 2 (float a)"
  std::string describe(std::size_t index) const;
  /// Names every unset argument; empty if there is none.
  std::string describe_unset() const;

  std::shared_ptr<ProgramState> program;
  std::string name;
  std::vector<KernelParameter> parameters;
  std::optional<ElementwiseFacts> elementwise;
  std::shared_ptr<KernelState> finish;  ///< A reduction's second stage.
  Pinned<char> landing;                 ///< Where its result reaches the host from a GPU.
  /// The user's own program, while `program` is the one that takes slices: see views.hpp.
  std::shared_ptr<ProgramState> unshifted;
  bool shifts_failed = false;

  std::vector<Argument> arguments;
  std::size_t hidden = 0;  ///< How many of them, at the end, are the library's.
  std::uint64_t stamp = 0;
  std::size_t unset = 0;
  std::list<KernelBuild> builds;  ///< The primary one first.
  KernelBuild* selected = nullptr;
  /// So arguments may be set without the library, and only the primary build is sure to have them.
  bool handle_given_out = false;

  /// The queue of the last launch, until an argument other than a number changes. Only compared.
  const QueueState* checked_for = nullptr;

  bool bounds_checked = false;
  bool blocked = false;
  bool guard_failed = false;
  std::optional<Variant> pinned;
  std::map<std::string, std::shared_ptr<Tuner>> tuners;  ///< By size class.

  /// The last automatic launch, since the next is most often the same.
  struct Recent {
    Range work{0};
    std::shared_ptr<Tuner> tuner;
    Variant variant;
    Plan plan;
    bool checked = false;
    bool scalar_only = false;  ///< Vector code would be wrong for the arguments.
  } recent;

  /// The same for the last launch with a CpuAdjust.
  struct RecentExplicit {
    Range work{0};
    std::optional<Range> local;
    bool adjusted = false;
    Plan plan;
  } recent_explicit;
};

/// Throws "cannot set argument 2 (float a) of `name`: CODE: reason".
[[noreturn]] void refuse_argument(const KernelState& kernel, std::size_t index, cl_int code,
                                  const std::string& reason);

}  // namespace clwhy::detail
