// Memory arguments that the driver accepts, and that are not what the kernel declares.
#include <algorithm>

#include "diagnose/rules/wrong/arguments.hpp"
#include "model/kernels.hpp"
#include "opencl/names.hpp"

namespace clwhy::diagnose::wrong {

const Rule argument_mismatch{
    .id = "argument-mismatch",
    .symptom = "An argument has the right size, but not the kernel's type",
    .background =
        "clSetKernelArg copies bytes and converts nothing, and drivers check little more than how "
        "many there are. So a float passes for an int, a buffer for an array of any struct, and on "
        "many drivers an image for one of any kind. The kernel then computes with nonsense.",
    .fix =
        "Pass a variable of the parameter's own type, such as cl_float for `float`. For a struct, "
        "make the padding agree on both sides: a float3 takes 16 bytes, and every vector is "
        "aligned to its size.",
    .limits =
        "A number's type is guessed from its bits, so a mismatch whose bits look ordinary passes. "
        "Values that the kernel treats as bits, such as seeds and masks, are left alone. It needs "
        "the kernel's source.",
    .evidence =
        "`cause` is `integer-bits`, `float-bits`, `struct-size`, `image-type`, `image-format` or "
        "`same-image`.",
    .example = "example-mistakes int-for-float",
    .remedy = Remedy::correct_call};

namespace {

constexpr uint64_t most_padding = 3;  // a struct of the kernel's over the same one on the host
constexpr size_t most_fields_named = 8;

struct Passed {
  CommandId launch;
  const Function& function;
  size_t index;
  const Memory& memory;

  const kernel::Parameter& parameter() const { return function.parameter(index); }
};

void report_mismatch(Inquiry& inquiry, const Passed& passed, const char* cause,
                     void (*describe)(const Model&, Finding&, const Passed&)) {
  const Model& model = inquiry.model;
  inquiry.groups.add(
      argument_mismatch, {model.commands[passed.launch].call, passed.launch},
      [&model, passed, cause, describe](Finding& finding, const Occurrence&) {
        finding.severity = Severity::error;
        finding.confidence = Confidence::certain;
        finding.evidence = {{"cause", std::string(cause)}, {"argument", whole(passed.index)}};
        if (const kernel::Position& position = passed.parameter().position; position.line)
          finding.kernel_site = kernel_site(model, passed.function, position);
        describe(model, finding, passed);
      },
      key_of_parameter(passed.function, passed.index));
}

struct ImageKind {
  std::string_view name;
  uint32_t type;
};
constexpr ImageKind image_kinds[] = {{"image1d_t", CL_MEM_OBJECT_IMAGE1D},
                                     {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
                                     {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
                                     {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
                                     {"image2d_depth_t", CL_MEM_OBJECT_IMAGE2D},
                                     {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
                                     {"image2d_array_depth_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
                                     {"image3d_t", CL_MEM_OBJECT_IMAGE3D}};

// What a kernel would declare for the image; empty if it suits, or if either kind is unknown.
std::string_view other_image_kind(const Passed& passed) {
  const auto* declared =
      std::ranges::find(image_kinds, passed.parameter().type.name, &ImageKind::name);
  const auto* given = std::ranges::find(image_kinds, passed.memory.image.type, &ImageKind::type);
  if (declared == std::end(image_kinds) || given == std::end(image_kinds)) return {};
  return declared->type == given->type ? std::string_view() : given->name;
}

void describe_image_kind(const Model& model, Finding& finding, const Passed& passed) {
  const std::string& declared = passed.parameter().type.name;
  finding.headline =
      fmt::format("`{}` takes an {} as {}, but gets an {}", passed.function.name, declared,
                  name_parameter(passed.function, passed.index), other_image_kind(passed));
  finding.explanation = fmt::format(
      "That is {}. This driver accepted it; what the kernel reads or writes is undefined.",
      describe_object(model, passed.memory.object));
  finding.remedy = fmt::format("create the image with the type of an {}, or declare an {}.",
                               declared, other_image_kind(passed));
}

// The kind of pixel that the image's format needs; 0 for a format of an extension.
uint8_t pixels_of(const Memory::Image& image) {
  const uint32_t type = image.channel_type;
  if (type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32) return kernel::Roles::signed_integers;
  if (type >= CL_UNSIGNED_INT8 && type <= CL_UNSIGNED_INT32)
    return kernel::Roles::unsigned_integers;
  return type >= CL_SNORM_INT8 && type <= CL_FLOAT ? kernel::Roles::floats : 0;
}

bool has_other_pixels(const Passed& passed) {
  const uint8_t used = passed.parameter().roles.pixels, needed = pixels_of(passed.memory.image);
  return used && needed && !(used & needed);
}

void describe_pixels(const Model& model, Finding& finding, const Passed& passed) {
  const kernel::Parameter& parameter = passed.parameter();
  const auto function_for = [&](uint8_t pixels) {
    return std::string(parameter.reads.possible() ? "read_image" : "write_image") +
           (pixels & kernel::Roles::floats            ? "f"
            : pixels & kernel::Roles::signed_integers ? "i"
                                                      : "ui");
  };
  const uint8_t needed = pixels_of(passed.memory.image);
  const kernel::Use& use = parameter.reads.possible() ? parameter.reads : parameter.writes;
  finding.headline = fmt::format("`{}` calls {} on an image of {}", passed.function.name,
                                 function_for(parameter.roles.pixels),
                                 opencl::channel_type_name(passed.memory.image.channel_type));
  finding.explanation = fmt::format(
      "As {} it gets {}. The function must suit the image's channel type, or the values are "
      "undefined.",
      name_parameter(passed.function, passed.index), describe_object(model, passed.memory.object));
  finding.remedy = fmt::format("call {}, or create the image with a channel type that suits {}.",
                               function_for(needed), function_for(parameter.roles.pixels));
  if (!use.where.empty()) finding.kernel_site = kernel_site(model, passed.function, use.where[0]);
  if (use.when != kernel::Use::When::every_path) finding.confidence = Confidence::likely;
  // Devices mostly pass integers through, whatever their sign.
  if (!((parameter.roles.pixels | needed) & kernel::Roles::floats))
    finding.severity = Severity::warning;
}

// The read_only parameter that gets the same image as this write_only one.
std::optional<size_t> reader_of_same_image(const Model& model, const Passed& passed) {
  if (passed.parameter().readable || !passed.parameter().writes.possible()) return {};
  const auto arguments = model.arguments_of(passed.launch);
  for (size_t i = 0; i < arguments.size(); i++)
    if (const kernel::Parameter& other = passed.function.parameter(i);
        arguments[i].object == passed.memory.object && !other.writable && other.reads.possible())
      return i;
  return {};
}

void describe_same_image(const Model& model, Finding& finding, const Passed& passed) {
  const size_t reader = reader_of_same_image(model, passed).value_or(0);
  finding.headline = fmt::format("`{}` gets {} as both its read_only and its write_only image",
                                 passed.function.name, name_object(model, passed.memory.object));
  finding.explanation = fmt::format(
      "It is {} and {}. Reads of an image may come from a cache that writes go past, so the result "
      "is undefined.",
      name_parameter(passed.function, reader), name_parameter(passed.function, passed.index));
  finding.remedy = "write to a second image, or declare one read_write parameter (OpenCL 2.0).";
  if (!passed.parameter().writes.shown() || !passed.function.parameter(reader).reads.shown())
    finding.severity = Severity::warning;
}

// The bytes that the buffer has for each work-item, if that looks like the host's size of the
// struct; else 0.
uint64_t likely_host_size(const Model& model, const Passed& passed) {
  const opencl::Sizes& global = model.shapes[model.commands[passed.launch].shape()].size.global;
  const uint64_t items = global[0] * global[1] * global[2], own = passed.parameter().type.size;
  if (!items || passed.memory.size % items) return 0;
  const uint64_t each = passed.memory.size / items;
  return each * most_padding > own && each < own * 2 ? each : 0;
}

bool has_broken_struct(const Model& model, const Passed& passed) {
  const kernel::Parameter& parameter = passed.parameter();
  const kernel::Type& type = parameter.type;
  const uint64_t size = passed.memory.size;
  if (type.kind != kernel::Type::Kind::record || !type.size || size % type.size == 0 ||
      type.fields.empty() || !(parameter.reads.shown() || parameter.changes()))
    return false;
  // A header that ends in an array of open length, or of length 1, has any size.
  const kernel::Type& last = type.fields.back().type;
  if (!last.size || last.name.ends_with("[1]")) return false;
  const uint64_t each = likely_host_size(model, passed);
  if (each && each < type.size) return true;
  // Members of one size have no padding, and often stand for a vector in a longer array.
  const auto fills_its_share = [&](const kernel::Field& field) {
    return field.type.size * type.fields.size() == type.size && !field.type.number.ends_with('3');
  };
  if (!each && std::ranges::all_of(type.fields, fills_its_share)) return false;
  // Pools round sizes up, to a round number or to one less; a tiny buffer may be a stand-in.
  constexpr uint64_t round = 256;
  return size > sizeof(uint64_t) && size % 2 == 0 && (each || size % round != 0);
}

void describe_broken_struct(const Model& model, Finding& finding, const Passed& passed) {
  const kernel::Type& type = passed.parameter().type;
  const uint64_t size = passed.memory.size, each = likely_host_size(model, passed);
  finding.severity = each && each < type.size ? Severity::error : Severity::warning;
  finding.confidence = each ? Confidence::likely : Confidence::possible;
  finding.headline = text::capitalized(
      fmt::format("{} is no whole number of the `{}` that `{}` takes",
                  name_object(model, passed.memory.object), type.name, passed.function.name));
  std::vector<std::string> fields;
  for (const kernel::Field& field : type.fields)
    if (fields.size() < most_fields_named)
      fields.push_back(fmt::format("`{}` at {}", field.name, field.offset));
  finding.explanation = fmt::format(
      "In the kernel that struct has {}, with {}. As {} it gets {}, whose {} leave {} over.",
      text::count(type.size, "byte"), text::join_and(fields),
      name_parameter(passed.function, passed.index), describe_object(model, passed.memory.object),
      text::count(size, "byte"), size % type.size);
  if (each)
    finding.explanation += fmt::format(
        " They make {} for each work-item, which may be the struct's size on the host.", each);
  finding.remedy = fmt::format(
      "give the host's struct the same members and padding, with types such as cl_float3, and "
      "assert that its size is {}.",
      type.size);
  finding.evidence.emplace_back("size", whole(size));
  finding.evidence.emplace_back("struct_size", whole(type.size));
}

}  // namespace

void find_mismatched_arguments(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  check_arguments(model, [&](CommandId launch, const Function& function, size_t index,
                             const Argument& argument) {
    if (argument.form != Argument::Form::memory || !is_memory(model, argument) ||
        inquiry.claimed(model.commands[launch].call))
      return false;
    const Passed passed{launch, function, index, model.memory(argument.object)};
    const bool is_image = passed.parameter().kind == kernel::Parameter::Kind::image;
    if (is_image && !other_image_kind(passed).empty())
      report_mismatch(inquiry, passed, "image-type", describe_image_kind);
    else if (is_image && has_other_pixels(passed))
      report_mismatch(inquiry, passed, "image-format", describe_pixels);
    else if (is_image && reader_of_same_image(model, passed))
      report_mismatch(inquiry, passed, "same-image", describe_same_image);
    else if (has_broken_struct(model, passed))
      report_mismatch(inquiry, passed, "struct-size", describe_broken_struct);
    else
      return false;
    return true;
  });
  find_mistyped_numbers(inquiry);
}

}  // namespace clwhy::diagnose::wrong
