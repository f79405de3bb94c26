#include <algorithm>

#include "diagnose/rules/wrong/causes.hpp"

namespace clwhy::diagnose::wrong {

const Rule no_device{
    .id = "no-device",
    .symptom = "The program asked for a device that is not there",
    .background =
        "clGetDeviceIDs and clCreateContextFromType look at one platform, for one type of device. "
        "A program that asks the first platform for a GPU finds none on a machine without one, and "
        "also where another driver happens to be listed first. If it does not check the result, "
        "every later call fails. Those failures are counted in this finding, which also lists the "
        "devices that exist.",
    .fix =
        "Search all platforms, and fall back to another type of device. If the device should be "
        "there, `clwhy info` says which drivers load.",
    .limits =
        "Asking is no mistake, so it is only a note if the program goes on without the device.",
    .evidence = "`cause` is `no-device` or `no-platform`.",
    .remedy = Remedy::change_system};

namespace {

constexpr int platform_not_found = -1001;

struct KnownDevice {
  uint64_t type = 0;
  std::string platform, name;
};

std::string_view device_noun(uint64_t type) {
  switch (type & ~uint64_t{CL_DEVICE_TYPE_DEFAULT}) {
    case CL_DEVICE_TYPE_CPU: return "CPU";
    case CL_DEVICE_TYPE_GPU: return "GPU";
    case CL_DEVICE_TYPE_ACCELERATOR: return "accelerator";
    case CL_DEVICE_TYPE_CUSTOM: return "custom device";
    default: return "device";
  }
}

std::string platform_name(const Model& model, ObjectId platform) {
  return platform ? model.platform(platform).properties.text(CL_PLATFORM_NAME) : "";
}

// The machine's devices, if `clwhy run` listed them in the trace.
std::vector<KnownDevice> devices_of_machine(const Model& model) {
  std::vector<KnownDevice> devices;
  for (const std::string& fact : model.run.all_facts("device")) {
    const std::vector<std::string> fields = text::split(fact, '\t');
    if (fields.size() != 3) continue;
    KnownDevice& device = devices.emplace_back(KnownDevice{0, fields[1], fields[2]});
    for (uint64_t type = CL_DEVICE_TYPE_CPU; type <= CL_DEVICE_TYPE_CUSTOM; type *= 2)
      if (text::lower_case(fields[0]).find(text::lower_case(device_noun(type).substr(0, 3))) !=
          std::string::npos)
        device.type |= type;
  }
  return devices;
}

std::vector<KnownDevice> devices_seen_by_program(const Model& model) {
  std::vector<KnownDevice> devices;
  for (const Device& device : model.devices)
    if (const uint64_t type = device.properties.number(CL_DEVICE_TYPE))
      devices.push_back({type, platform_name(model, device.platform), device.name});
  return devices;
}

Cause missing_device(const Model& model, CallId call) {
  const CallDetail* detail = model.detail(call);
  const uint64_t wanted = detail ? detail->argument("type") : 0;
  const std::string asked = platform_name(model, detail ? detail->object("platform") : ObjectId());
  const std::string_view noun = device_noun(wanted);
  Cause cause{"no-device",
              fmt::format("{} has no {}", asked.empty() ? "the platform" : asked, noun),
              "try each platform, or ask for CL_DEVICE_TYPE_ALL; `clwhy info` lists the devices"};
  std::vector<KnownDevice> devices = devices_of_machine(model);
  const bool is_whole = !devices.empty();
  if (!is_whole) devices = devices_seen_by_program(model);
  if (devices.empty()) return cause;

  std::vector<std::string> named;
  for (const KnownDevice& device : devices)
    named.push_back(fmt::format("{} ({}{})", device.name, device_noun(device.type),
                                device.platform.empty() ? "" : ", on " + device.platform));
  cause.detail = fmt::format("{} {}.", is_whole ? "This machine has" : "The program found",
                             text::join_and(named));
  cause.evidence = {{"asked_for", std::string(noun)}, {"devices", named}};
  const auto suits = [&](const KnownDevice& device) {
    return device.type & wanted || wanted == CL_DEVICE_TYPE_DEFAULT;
  };
  const auto match = std::ranges::find_if(devices, suits);
  if (match == devices.end() && is_whole)
    cause.remedy = fmt::format(
        "ask for CL_DEVICE_TYPE_ALL, which takes any device, or install the {}'s OpenCL driver",
        noun);
  else if (match != devices.end() && match->platform != asked)
    cause.remedy = fmt::format("try each platform in turn: {} has one", match->platform);
  else if (match != devices.end())
    cause.remedy = "look for a variable or a permission that hides it from the program's process";
  return cause;
}

void describe_no_device(const Inquiry& inquiry, Finding& finding) {
  const Model& model = inquiry.model;
  state_cause(
      model, finding, finding.call,
      model.calls[finding.call].status == platform_not_found
          ? Cause{"no-platform", "no OpenCL driver was found", "run `clwhy info`, which says why"}
          : missing_device(model, finding.call));
  const auto has_consequences = [&](const Occurrence& each) {
    return inquiry.consequences.contains(each.call);
  };
  const bool used_another = std::ranges::any_of(model.devices, &Device::used);
  // Without a device, a failing exit is this call's doing, whatever the program asked afterwards.
  if (std::ranges::any_of(finding.occurrences, has_consequences) ||
      is_given_up_on(model, finding.call) || (!used_another && ended_in_failure(model)))
    return;
  finding.severity = Severity::note;
  finding.minor = used_another;
  if (!used_another) return;
  finding.explanation += " The program used another device instead.";
  finding.remedy = "nothing, if the program expects this answer.";
}

}  // namespace

bool found_no_device(const Call& call) {
  return call.status == platform_not_found || call.status == CL_DEVICE_NOT_FOUND;
}

void find_missing_devices(Inquiry& inquiry) {
  for (const CallId id : inquiry.model.failed_calls)
    if (found_no_device(inquiry.model.calls[id]) && inquiry.claim(id))
      inquiry.groups.add(no_device, {id}, [&inquiry](Finding& finding, const Occurrence&) {
        describe_no_device(inquiry, finding);
      });
}

}  // namespace clwhy::diagnose::wrong
