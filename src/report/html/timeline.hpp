// Fills the tables from which the page draws its timeline and its details pane.
#pragma once

#include "diagnose/diagnosis.hpp"
#include "report/html/detail.hpp"
#include "report/html/pack.hpp"
#include "report/no_source.hpp"

namespace clwhy::report {

void pack_timeline(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                   const Detail& detail, Source source, Pack& pack);

}  // namespace clwhy::report
