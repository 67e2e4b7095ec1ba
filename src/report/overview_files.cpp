// What `fieldline check --out` writes.

#include <sstream>

#include "fieldline/base/files.hpp"
#include "report/draw/draw.hpp"
#include "report/earlier_runs.hpp"
#include "report/file_list.hpp"
#include "report/report.hpp"

namespace fieldline {

std::vector<std::filesystem::path> write_overview(const Overview& overview,
                                                  const std::filesystem::path& folder) {
  const FolderLock lock(folder);
  const std::filesystem::path list = folder / ".fieldline-setup";
  std::string known = std::filesystem::exists(list) ? read_file(list) : "";
  std::vector<std::filesystem::path> written;
  const auto write = [&](const std::string& stem, const std::string& extension, std::string_view content) {
    const auto line_of = [](const std::filesystem::path& file) {
      return fmt::format("{}\t{}\n", file.filename().string(), stamp_of(file));
    };
    const std::filesystem::path file =
        folder / free_name(folder, stem, extension, [&](const std::string& name) {
          return known.find(line_of(folder / name)) != known.npos;
        });
    known = replaced(known, line_of(file), "");
    write_file(file, content);
    write_file(list, known += line_of(file));
    written.push_back(file);
  };
  write("setup", "png", draw::draw_overview(overview).bytes);
  for (const ResultFile& mesh : overview.meshes) {
    std::ostringstream content;
    mesh.write(content);
    write("setup-" + safe_stem(mesh.name), mesh.extension, content.view());
  }
  return written;
}

}  // namespace fieldline
