#include "report/html/html.hpp"

#include "report/html/content.hpp"
#include "report/html/timeline.hpp"

// The bundles of viewer/.
extern const char clwhy_viewer_script[], clwhy_viewer_style[];

namespace clwhy::report {

size_t rank_to_draw(const diagnose::MergedJob& job) {
  for (const diagnose::MergedFinding& merged : job.findings)
    if (merged.placed.finding.severity == diagnose::Severity::error) return merged.worst;
  return job.slowest;
}

// All that comes from the trace is in base64, so none of it can be taken for markup. The policy
// has the browser refuse any request.
bool write_html(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                const HtmlOptions& options, OutputFile& file) {
  const Detail detail(model, diagnosis, options.span_limit);
  const std::string content = page_content(model, diagnosis, detail, options);
  Pack pack;
  pack_timeline(model, diagnosis, detail, options.source, pack);

  file.write(R"html(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>clwhy report</title>
<style>)html");
  file.write(clwhy_viewer_style);
  file.write(R"html(</style>
</head>
<body>
<noscript><p class="status">This report needs JavaScript. <code>clwhy report</code> prints one as text.</p></noscript>
<script id="pack" type="application/octet-stream">)html");
  file.write(pack.finish(content));
  file.write("</script>\n<script>");
  file.write(clwhy_viewer_script);
  file.write("</script>\n</body>\n</html>\n");
  return detail.full();
}

}  // namespace clwhy::report
