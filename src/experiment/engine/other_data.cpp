#include "experiment/engine/other_data.hpp"

#include <fmt/core.h>

#include <cmath>

#include "opencl/names.hpp"
#include "opencl/number_types.hpp"
#include "text/units.hpp"
#include "trace/read_sample.hpp"

namespace clwhy::experiment {
namespace {

using ElementKind = Element::Kind;

// Halves count as integers, whose unit is then their last place.
std::optional<Element> element_of_type(const kernel::Type& type) {
  const auto number = opencl::number_type(type.number);
  // Libraries pass anything as a pointer to bytes, so those say nothing.
  if (!number || number->scalar_bytes == 1) return std::nullopt;
  const bool is_unsigned = number->kind == opencl::NumberType::Kind::unsigned_integer;
  return Element{number->is_floating() && number->scalar != "half" ? ElementKind::real
                 : is_unsigned                                     ? ElementKind::unsigned_integer
                                                                   : ElementKind::signed_integer,
                 number->scalar_bytes};
}

Element element_of_channel(uint32_t type) {
  const auto bytes = static_cast<unsigned>(std::max<size_t>(opencl::pixel_size(CL_R, type), 1));
  const std::string name = opencl::channel_type_name(type);
  const bool is_signed = name.starts_with("CL_SNORM") || name.starts_with("CL_SIGNED");
  return {type == CL_FLOAT ? ElementKind::real
          : is_signed      ? ElementKind::signed_integer
                           : ElementKind::unsigned_integer,
          bytes};
}

// What the image's format says, or the last kernel that was given the memory or what it copies.
std::optional<Element> declared_element(const model::Model& model, model::ObjectId memory,
                                        model::CommandId before) {
  for (size_t i = before.index(); model.memory(memory).form != model::Memory::Form::image;) {
    if (!i) return std::nullopt;
    const model::CommandId id(--i);
    const auto is_it = [&](model::ObjectId other) {
      return other && model.objects[other].type == Type::mem &&
             model.root_of(other) == model.root_of(memory);
    };
    const auto copy = model.transfer_of(id);
    if (copy && copy->src.memory && is_it(copy->dst.memory)) memory = copy->src.memory;
    if (model.commands[id].kind != model::CommandKind::launch) continue;
    const auto arguments = model.arguments_of(id);
    const model::FunctionId function = model.shapes[model.commands[id].shape()].function;
    for (size_t index = 0; index < arguments.size(); index++)
      if (is_it(arguments[index].object))
        return element_of_type(model.functions[function].parameter(index).type);
  }
  return element_of_channel(model.memory(memory).image.channel_type);
}

// Most bit patterns are absurdly large or small as reals.
template <class Real>
bool could_be(std::string_view bytes) {
  bool any = false;
  for (size_t at = 0; at + sizeof(Real) <= bytes.size(); at += sizeof(Real)) {
    Real value;
    std::memcpy(&value, &bytes[at], sizeof value);
    if (value != 0 && !(std::abs(value) > 1e-20 && std::abs(value) < 1e20)) return false;
    any |= value != 0;
  }
  return any && bytes.size() % sizeof(Real) == 0;
}

Deviation deviation_of_unknown(std::string_view recorded, std::string_view replayed) {
  const Deviation of_bytes = deviation_between({}, recorded, replayed);
  for (const unsigned bytes : {4, 8}) {
    if (!(bytes == 4 ? could_be<float>(recorded) : could_be<double>(recorded))) continue;
    const Deviation of_reals = deviation_between({ElementKind::real, bytes}, recorded, replayed);
    if (of_reals.within_rounding() || !of_bytes.within_rounding()) return of_reals;
  }
  return of_bytes;
}

}  // namespace

std::string format_element(Element element, double value) {
  if (!element.is_real()) return fmt::format("{:.0f}", value);
  return element.bytes == 4 ? fmt::format("{}", static_cast<float>(value))
                            : fmt::format("{}", value);
}

Deviation deviation_in(const model::Model& model, model::ObjectId memory, model::CommandId before,
                       std::string_view expected, std::string_view found) {
  const auto element = declared_element(model, memory, before);
  return element && expected.size() % element->bytes == 0
             ? deviation_between(*element, expected, found)
             : deviation_of_unknown(expected, found);
}

std::map<size_t, Deviation> deviations_of_reads(const model::Model& model, const Script& script,
                                                const Outcome& outcome) {
  std::map<size_t, Deviation> deviations;
  if (outcome.samples.empty()) return deviations;
  std::unordered_map<model::CallId, model::BlobId> reads;
  for (const model::Content& content : model.contents)
    if (content.crc) reads[content.call] = content.blob;
  std::map<model::Hash, std::string_view> stored;
  for (const model::Blob& blob : model.blobs) stored[blob.hash] = blob.bytes;

  for (const auto& [step, replayed] : outcome.samples) {
    const model::CallId call = script.steps[step].origin;
    const model::Blob& read = model.blobs[reads.at(call)];
    const std::string_view recorded = stored[{read.hash.high, read.hash.low}];
    if (recorded.size() != replayed.size()) continue;
    const model::CommandId command = model.calls[call].command();
    Deviation& deviation = deviations[step] =
        deviation_in(model, model.transfer_of(command)->src.memory, command, recorded, replayed);
    deviation.first.at = trace::sampled_offset(read.size, deviation.first.at);
    deviation.at = trace::sampled_offset(read.size, deviation.at);
  }
  return deviations;
}

Deviation combined(const Deviation& one, const Deviation& other) {
  const auto rank = [](const Deviation& it) {
    return std::tuple(!it.within_rounding(), it.differing > 0, it.largest);
  };
  Deviation sum = rank(other) > rank(one) ? other : one;
  sum.compared = one.compared + other.compared;
  sum.differing = one.differing + other.differing;
  return sum;
}

std::string describe_deviation(const Deviation& deviation) {
  const Element element = deviation.element;
  const std::string values =
      text::count(deviation.compared, !element.is_real()
                                          ? fmt::format("sampled {}-bit value", 8 * element.bytes)
                                      : element.bytes == 4 ? "sampled float"
                                                           : "sampled double");
  if (!deviation.differing) return fmt::format("All {} are equal: others differ.", values);
  const std::string figures = fmt::format(
      "Of {}, {} {}. The furthest off, at byte {}, is {} here and {} in the recording.", values,
      text::count(deviation.differing), deviation.differing == 1 ? "differs" : "differ",
      text::count(deviation.at), format_element(element, deviation.found),
      format_element(element, deviation.expected));
  if (!deviation.within_rounding()) return figures + " That is more than rounding.";
  return figures + (element.is_real() ? " Rounding can explain that."
                                      : " Rounding can explain that, if they come from floats.");
}

}  // namespace clwhy::experiment
