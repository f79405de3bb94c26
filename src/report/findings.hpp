// Findings on a terminal.
#pragma once

#include "diagnose/diagnosis.hpp"
#include "diagnose/rule.hpp"
#include "report/page.hpp"

namespace clwhy::report {

void write_finding(Page& page, const model::Model& model, const diagnose::Finding& finding,
                   size_t number);
// For a finding that has outlived its model. `tags` follow its severity, rule and count.
void write_finding_at(Page& page, const diagnose::Finding& finding, const std::string& site,
                      const std::vector<std::string>& tags, size_t number);
void write_finding_headline(Page& page, const model::Model& model, const diagnose::Finding& finding,
                            size_t number);

// Counts them, if there are any. Gives the words for having no findings: "No other findings".
std::string write_suppressed(Page& page, const std::vector<diagnose::Suppressed>& suppressed);

// Each rule's id and title; in JSON, all its text.
void write_rule_list(Page& page);
std::string rule_list_json_text();

void write_rule(Page& page, const diagnose::Rule& rule);
std::string rule_json_text(const diagnose::Rule& rule);

// The rule's text, and then every occurrence of it, with its evidence.
void write_rule(Page& page, const model::Model& model, const diagnose::Diagnosis& diagnosis,
                const diagnose::Rule& rule);
std::string rule_json_text(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                           const diagnose::Rule& rule);

}  // namespace clwhy::report
