// report.html

#include <fmt/core.h>

#include "base/parallel.hpp"
#include "base/units/units.hpp"
#include "fieldline/base/host.hpp"
#include "report/draw/draw.hpp"
#include "report/report.hpp"

namespace fieldline {
namespace {

constexpr int most_pictures = 8, most_plots = 16;
constexpr std::size_t most_case_lines = 2000;

/// Every rule is confined to the report, which may stand in a notebook.
constexpr std::string_view style = R"(
.fieldline { max-width: 1120px; margin: 0 auto; padding: 8px 24px 32px; background: white; color: #22262c;
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
.fieldline h1 { font-size: 26px; margin: 16px 0 0; }
.fieldline h2 { font-size: 19px; margin: 30px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #c9ced4; }
.fieldline h3 { font-size: 15px; margin: 14px 0 4px; }
.fieldline .note { color: #5b636d; margin: 4px 0; }
.fieldline .table { overflow-x: auto; margin-bottom: 14px; }
.fieldline table { border-collapse: collapse; font-size: inherit; color: inherit; margin: 0; overflow-wrap: break-word; }
.fieldline td, .fieldline th { padding: 4px 14px; border-bottom: 1px solid #e6e8eb; text-align: left; background: white; }
.fieldline th { font-weight: 600; vertical-align: bottom; border-bottom-color: #8a929b; }
.fieldline .number { text-align: right; font-variant-numeric: tabular-nums; }
.fieldline td.number { white-space: nowrap; }
.fieldline .warning, .fieldline .missed { padding: 8px 12px; margin: 6px 0; border-left: 4px solid #e69f00; background: #fff7e6; }
.fieldline .missed { border-color: #b40426; background: #fdeeee; }
.fieldline .figures { display: flex; flex-wrap: wrap; gap: 16px; align-items: flex-start; }
.fieldline img { max-width: 100%; break-inside: avoid; }
.fieldline .picture { max-height: 500px; }
.fieldline .plot { width: 548px; }
.fieldline pre { background: #f5f6f8; color: inherit; padding: 12px; max-height: 420px; overflow: auto; font-size: 13px;
  white-space: pre-wrap; }
.fieldline summary { cursor: pointer; color: #0b62a4; margin: 6px 0; }
)";

std::string section(std::string_view title, std::string_view content) {
  return content.empty() ? "" : fmt::format("<section>\n<h2>{}</h2>\n{}</section>\n", title, content);
}

std::string folded(std::string_view title, std::string_view content) {
  return fmt::format("<details><summary>{}</summary>\n{}</details>\n", title, content);
}

template <class Sentences>
std::string paragraphs(std::string_view kind, const Sentences& sentences, std::string_view start = "") {
  std::string text;
  for (const std::string& sentence : sentences)
    text += fmt::format("<p class=\"{}\">{}{}</p>\n", kind, start, escape_xml(sentence));
  return text;
}

std::string figures(std::span<const draw::Image> images, std::string_view kind, std::string_view type,
                    int most) {
  if (images.empty()) return {};
  std::string text;
  for (const auto& [title, bytes] : images.first(std::min(count_of(images), most)))
    text += fmt::format("<img class=\"{}\" alt=\"{}\" src=\"data:image/{};base64,{}\">\n", kind,
                        escape_xml(title), type, base64(bytes));
  return fmt::format(
      "<div class=\"figures\">\n{}</div>\n{}", text,
      count_of(images) > most
          ? fmt::format("<p class=\"note\">{} more are left out; the files of the run have their data.</p>\n",
                        count_of(images) - most)
          : "");
}

std::string format_case(std::string_view toml) {
  const std::vector<std::string_view> lines = split(trim(toml), '\n');
  std::string text;
  for (const std::string_view line : std::span(lines).first(std::min(lines.size(), most_case_lines)))
    text += escape_xml(line) + '\n';
  return fmt::format(
      "<p class=\"note\">With its defaults filled in, and its files without their "
      "folders{}.</p>\n<pre>{}</pre>\n",
      lines.size() > most_case_lines ? "; resolved.toml has the lines that are left out here" : "", text);
}

/// The report is for sharing, and the folders of a machine are private.
std::string without_folders(std::string html, const RunRecord& record) {
  std::set<std::string, std::greater<>> folders;  // each before those that it lies in
  std::vector<std::filesystem::path> files = record.inputs;
  files.push_back(record.folder / "");
  for (const std::filesystem::path& file : files) {
    std::error_code ignored;
    const auto absolute = std::filesystem::absolute(file, ignored);
    for (std::filesystem::path path :
         {file, absolute, std::filesystem::weakly_canonical(absolute, ignored)}) {
      if (!path.has_filename()) {
        folders.insert(path.string());
        path = path.parent_path();
      }
      folders.insert(path.remove_filename().string());
    }
  }
  for (const std::string& folder : folders)
    if (folder.starts_with('/') && folder.size() > 1) html = replaced(html, escape_xml(folder), "");
  return html;
}

std::string format_speed(const Result& result, const RunRecord& record) {
  Json facts{{"device", record.device.name},   {"back_end", record.device.backend},
             {"host_threads", record.threads}, {"precision", name_of(result.precision)},
             {"elements", result.elements},    {"unknowns", result.unknowns}};
  if (record.ranks > 1) facts["ranks"] = record.ranks;
  if (result.steps > 0) facts["steps"] = result.steps;
  if (record.resumed_from_step > 0) facts["resumed_from_step"] = record.resumed_from_step;
  facts["setting_up"] = format_quantity(record.setup_seconds, "s", 3);
  facts["solving"] = format_quantity(record.solve_seconds, "s", 3);
  const double updates = static_cast<double>(result.steps - record.resumed_from_step) * result.substeps *
                         static_cast<double>(result.elements);
  if (updates > 0 && !result.results.contains("runs") && record.solve_seconds > 0)
    facts["rate"] =
        format_number(updates / record.solve_seconds / 1e6, 3) + " million updates of an element a second";
  return format_tree_tables(facts);
}

}  // namespace

Report make_report(const Result& result, const RunRecord& record) {
  std::vector<draw::Image> pictures(result.scenes.size()), plots,
      overview(result.overview && !result.overview->surfaces.empty() ? 1 : 0);
  parallel_for(
      count_of(overview) + std::min(count_of(pictures), most_pictures),
      [&](int n) {
        if (n < count_of(overview))
          overview[n] = draw::draw_overview(*result.overview);
        else
          pictures[n - overview.size()] = draw::draw_scene(result.scenes[n - overview.size()]);
      },
      1);
  // What tells of the run comes after what tells of the answer.
  for (const bool is_of_run : {false, true})
    for (const Plot& plot : result.plots)
      if ((plot.x == "iteration" || plot.x == "step" || plot.y.ends_with("energy_j")) == is_of_run &&
          !draw::is_blank(plot))
        plots.push_back(count_of(plots) < most_plots ? draw::draw_plot(plot) : draw::Image());

  std::vector<draw::Image> animations;
  if (result.animation) animations.push_back(draw::draw_animation(*result.animation));

  const std::string title = escape_xml(record.name.empty() ? result.problem : record.name);
  Report report;
  report.body =
      fmt::format(
          "<style>{}</style>\n<article class=\"fieldline\">\n<h1>{}</h1>\n<p class=\"note\">Problem: {}. "
          "Fieldline {}.</p>\n",
          style, title, escape_xml(result.problem), version()) +
      section("Answer", format_answer_tables(result) +
                            folded("All results", format_tree_tables(result.results, result.errors))) +
      section("Warnings",
              without_folders(
                  paragraphs("missed", record.missed, "Missed: ") + paragraphs("warning", result.warnings),
                  record) +
                  (record.missed.empty() && result.warnings.empty() ? "<p class=\"note\">None.</p>\n" : "")) +
      section("Pictures", figures(animations, "picture", "svg+xml", 1) +
                              figures(pictures, "picture", "png", most_pictures)) +
      section("Plots", figures(plots, "plot", "svg+xml", most_plots)) +
      section("Set-up", figures(overview, "picture", "png", 1) + format_case(record.shared_case) +
                            folded("What the solver chose", format_tree_tables(result.method))) +
      section("Speed", format_speed(result, record)) + "</article>\n";
  report.page = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{}</title>\n<link rel=\"icon\" href=\"data:,\">\n</head>\n<body>\n{}</body>\n</html>\n",
      title, report.body);
  if (!pictures.empty()) report.picture = std::move(pictures[0].bytes);
  return report;
}

}  // namespace fieldline
