// Where one launch's time goes, line by line, and what would make it shorter.
#pragma once

#include <array>
#include <functional>

#include "diagnose/diagnosis.hpp"
#include "diagnose/rule.hpp"
#include "diagnose/suppressions.hpp"
#include "experiment/launch/inputs.hpp"
#include "profile/compiler.hpp"
#include "profile/patterns.hpp"
#include "profile/roofline.hpp"

namespace clwhy::profile {

// Counts are for the one launch.
struct Line {
  model::KernelSite site;
  double executions = 0;
  double bytes_loaded = 0, bytes_stored = 0;  // global and constant memory, and images
  double local_bytes_loaded = 0, local_bytes_stored = 0;
  std::vector<std::pair<std::string_view, double>> operations;  // by type, all types
  double all_operations = 0;
  double share = 0;            // of the time; an estimate
  bool is_calibrated = false;  // by an experiment on this line
};

struct Access {
  size_t line = 0;  // in Profile::lines
  uint32_t column = 0;
  std::string expression, object;
  std::string_view kind, space;  // "load", "store", "update" or "atomic"; "global" and so on
  double bytes = 0, executions = 0;
  AccessPattern pattern;
  double loads_per_value = 0;  // of its object, by all accesses
  std::string summary;
  bool is_remarkable = false;
};

struct Branch {
  size_t line = 0;
  bool is_loop = false;
  double entries = 0, executions = 0;  // of the statement, and of this arm or of the loop's body
  uint64_t most_in_an_item = 0;
  double active_share = 1;  // of the lanes that reach the statement
  std::string summary;
  bool is_remarkable = false;
};

// The whole text of a file that has lines of the kernel. It is empty if the trace lacks it.
struct SourceFile {
  std::string name;
  uint32_t first_line = 1;
  std::vector<std::string> lines;
};

struct Profile {
  std::string kernel;
  model::CommandId launch;
  uint64_t number = 0, launches = 0;
  opencl::WorkSize size;
  std::optional<double> device_share;  // the kernel's, of all kernels' time in the run
  Traits device;
  std::string counted_on;  // another device, if the recorded one is not here
  std::optional<model::Duration> time;
  bool recorded_inputs = false;
  uint64_t groups = 0, counted_groups = 0;
  std::string obstacle;  // why there are no lines, as a clause

  std::string bound = "unknown";  // a limit of the roofline, or the id of a finding's rule
  std::string verdict;
  std::vector<diagnose::Finding> findings;  // most gain first
  std::vector<Line> lines;                  // in the source's order
  std::vector<Access> accesses;
  std::vector<Branch> branches;
  std::vector<SourceFile> files;
  CompilerFacts compiler;
  std::optional<Occupancy> occupancy;
  std::optional<Roofline> roofline;
  std::vector<std::string> notes;
  std::vector<diagnose::Suppressed> suppressed;
};

struct Request {
  std::string device;                // empty: the recorded one, whether it is here or not
  std::vector<std::string> kernels;  // empty: those that hold most of the device's time
  std::optional<uint64_t> launch;
  bool remeasure = false;
  diagnose::Suppressions suppressions;
};

// Throws text::BadInput for a kernel, a launch or a device that there is not.
std::vector<Profile> profile_run(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                                 const Request& request,
                                 const std::function<void(const std::string&)>& progress);

// What counting alone shows, on any device here.
struct Glance {
  Work work;
  std::vector<const diagnose::Rule*> suspected;  // and not tested; the costliest first
};
// Throws an error whose message is a clause.
Glance glance_at(const Subject& subject, const experiment::Inputs& inputs,
                 const std::string& device);

std::span<const diagnose::Rule* const> rules();
std::vector<const diagnose::Rule*> all_rules();  // diagnose's, and then these
// Among all rules, in any letter case, and with underscores or spaces for hyphens.
const diagnose::Rule* find_rule(std::string_view id);

}  // namespace clwhy::profile
