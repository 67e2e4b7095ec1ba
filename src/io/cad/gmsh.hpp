#pragma once

// Gmsh, as a program of its own. Its scripts hold only numbers and words of ours: files reach it as copies
// with plain names, and names never do.

#include "io/meshes/msh.hpp"

namespace fieldline::cad {

struct GmshTask {
  /// It prints its findings as lines that begin with "@ ", and saves "out.msh". `For` and `EndFor` need lines
  /// of their own.
  std::string script;
  std::map<std::string, std::string_view> files;  ///< their contents, by the names that the script uses
  double seconds = 120;                           ///< after which it counts as hung
  bool may_be_cached = true;
};

struct GmshOutput {
  std::vector<std::string> findings;
  MshFile mesh;
};

/// Gmsh has reported an error.
struct GmshFailure : InputError {
  using InputError::InputError;
};

/// Takes the output from the cache where that has one for the same script and files. Throws InputError where
/// Gmsh is missing, fails or hangs.
[[nodiscard]] GmshOutput run_gmsh(const GmshTask& task);

}  // namespace fieldline::cad
