#include "io/cad/gmsh.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "fieldline/base/files.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/base/text.hpp"
#include "io/checkpoint_file.hpp"

namespace fieldline::cad {
namespace {

namespace fs = std::filesystem;

/// As shells have it.
constexpr int not_found = 127;
constexpr const char* entry_prefix = "fieldline-gmsh-cache-";

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::error_code ignored;
    std::string name = fs::absolute(fs::temp_directory_path(ignored) / "fieldline-XXXXXX");
    if (mkdtemp(name.data()) == nullptr)
      throw RunError("{}: cannot make the folder: {}; check $TMPDIR", name, std::strerror(errno));
    path = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

/// The Python package names its interpreter where that has the module gmsh.
std::vector<std::string> gmsh_command() {
  if (const fs::path given = environment("FIELDLINE_GMSH"); !given.empty())
    return {given.has_parent_path() ? fs::absolute(given) : given};
  if (const std::string python = environment("FIELDLINE_GMSH_PYTHON"); !python.empty())
    return {python, "-c", "import sys, gmsh; gmsh.initialize(sys.argv, run=True); gmsh.finalize()"};
  return {"gmsh"};
}

/// With its output in the file "log". It dies with this process.
pid_t start(std::vector<std::string> words, const fs::path& folder) {
  // Gmsh would run the options in the user's home as a script, and must not join the launcher's ranks.
  std::vector<std::string> variables{"GMSH_HOME=" + folder.string()};
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (std::ranges::none_of(std::array{"GMSH_HOME=", "OMPI_", "PMI", "SLURM_"}, [&](const char* prefix) {
          return std::string_view(*entry).starts_with(prefix);
        }))
      variables.emplace_back(*entry);
  const auto pointers = [](std::vector<std::string>& texts) {
    std::vector<char*> all = transformed(texts, [](std::string& text) { return text.data(); });
    all.push_back(nullptr);
    return all;
  };
  const std::vector<char*> arguments = pointers(words), settings = pointers(variables);
  const pid_t child = fork();
  if (child < 0) throw RunError("cannot start Gmsh: {}", std::strerror(errno));
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (chdir(folder.c_str()) != 0) _exit(1);
  const int log = open("log", O_WRONLY | O_CREAT, 0600);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  execvpe(arguments[0], arguments.data(), settings.data());
  _exit(not_found);
}

/// Returns its status.
int wait_for(pid_t child, double seconds) {
  int status = 0;
  for (const Stopwatch watch; waitpid(child, &status, WNOHANG) == 0;
       std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (watch.seconds() < seconds) continue;
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    throw InputError(
        "Gmsh has not finished after {:.3g} s, and was stopped. Remove small details from the model, raise "
        "mesh.size, or allow more seconds in $FIELDLINE_GMSH_TIMEOUT",
        seconds);
  }
  return status;
}

/// Returns its findings, one on each line.
std::string execute(const GmshTask& task, const fs::path& folder) {
  // One thread gives the same mesh every time.
  write_file(folder / "task.geo",
             "General.AbortOnError = 2; General.NumThreads = 1; Mesh.Binary = 1; Mesh.SaveAll = 1;\n"
             "Mesh.MshFileVersion = 4.1; SetFactory(\"OpenCASCADE\");\n" +
                 task.script + "Printf(\"@ end\");\n");
  for (const auto& [name, content] : task.files) write_file(folder / name, content);
  std::vector<std::string> words = gmsh_command();
  words.insert(words.end(), {"task.geo", "-parse_and_exit", "-v", "3"});
  const int status = wait_for(start(words, folder),
                              parse_number(environment("FIELDLINE_GMSH_TIMEOUT")).value_or(task.seconds));
  const std::string log = read_file(folder / "log");
  if (WIFEXITED(status) && WEXITSTATUS(status) == not_found && log.empty())
    throw InputError(
        "this needs the mesher Gmsh, but the program '{}' is missing. Install it with `sudo apt install "
        "gmsh` or "
        "`pip install \"fieldline[cad]\"`, or name it in $FIELDLINE_GMSH",
        words[0]);
  std::string findings;
  for (const std::string_view line : split(log, '\n')) {
    if (line.starts_with("Error"))
      throw GmshFailure("Gmsh failed: {}; check the model in a CAD program, or try another mesh.size",
                        valid_utf8(shortened(trim(line.substr(line.find(':') + 1)), 300)));
    if (line.starts_with("@ ")) findings.append(line.substr(2)) += '\n';
  }
  if (WIFSIGNALED(status))
    throw InputError("Gmsh crashed ({}); check the model in a CAD program, and export it again",
                     strsignal(WTERMSIG(status)));
  if (!findings.ends_with("end\n") || !fs::exists(folder / "out.msh"))
    throw InputError("Gmsh ended without a mesh. Its last words were '{}'",
                     valid_utf8(shortened(split(trim(log), '\n').back(), 300)));
  return findings;
}

std::string digest_of(std::string_view bytes) {
  return fmt::format("{:016x}{:08x}", std::hash<std::string_view>()(bytes),
                     checksum_of(std::as_bytes(std::span(bytes))));
}

/// Removes its oldest entries past two gigabytes. The folder may hold other files.
void prune(const fs::path& cache) {
  std::error_code ignored;

  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_age;
  for (const fs::directory_entry& file : fs::directory_iterator(cache, ignored))
    if (file.path().filename().string().starts_with(entry_prefix))
      by_age.emplace(file.last_write_time(ignored), file);
  double bytes = 0;
  for (const auto& [time, file] : by_age)
    if (const std::uintmax_t size = fs::file_size(file, ignored);
        !ignored && (bytes += static_cast<double>(size)) > 2e9)
      fs::remove(file, ignored);
}

GmshOutput read_output(std::string_view findings, const fs::path& mesh) {
  FileScanner file(mesh);
  return {transformed(split(findings, '\n'), [](std::string_view line) { return std::string(line); }),
          read_msh(file)};
}

}  // namespace

GmshOutput run_gmsh(const GmshTask& task) {
  std::string key = task.script;
  for (const auto& [name, content] : task.files) key += name + digest_of(content);
  // An entry is a mesh, and a text with the mesh's digest and the findings.
  const fs::path cache = cache_folder("meshes"), mesh = cache / (entry_prefix + digest_of(key) + ".msh"),
                 text = fs::path(mesh).replace_extension("txt");
  std::error_code ignored;
  if (task.may_be_cached && !cache.empty() && fs::exists(text, ignored) && fs::exists(mesh, ignored))
    if (const std::string entry = read_file(text), digest = digest_of(read_file(mesh));
        entry.starts_with(digest) && entry.ends_with("end\n"))
      return read_output(std::string_view(entry).substr(digest.size()), mesh);

  const TemporaryFolder folder;
  const std::string findings = execute(task, folder.path);
  GmshOutput output = read_output(findings, folder.path / "out.msh");
  if (cache.empty()) return output;
  fs::create_directories(cache, ignored);
  prune(cache);
  try {
    const std::string bytes = read_file(folder.path / "out.msh");
    write_file(mesh, bytes);
    write_file(text, digest_of(bytes) + findings);
  } catch (const WriteError&) {
    return output;  // the next run meshes again
  }
  return output;
}

}  // namespace fieldline::cad
