#pragma once

// The `[[port]]` entries of a `maxwell` case.

#include "fieldline/case/case.hpp"
#include "fieldline/dg/port.hpp"

namespace fieldline {

struct MaxwellPorts {
  static const TablesKey key;
  static const LabelsKey faces_key;
  static const TextKey type_key;

  struct Entry {
    std::string name;
    dg::Port port;
    bool is_wave;
    std::optional<double> impedance;  ///< to which its waves refer, in place of the line's own
    double offset = 0;                ///< of the plane at which they count, into the model
  };
  /// A mode of a port, which is driven in a run of its own.
  struct Channel {
    std::string name;
    int entry, mode;
  };

  /// Gives the model their walls. `frequencies` are those at which they are needed.
  MaxwellPorts(const Section& root, std::span<const double> frequencies, int order, dg::Model& model,
               Warnings& warnings);

  std::vector<Entry> entries;
  /// The first are `listed`. The others are modes that travel although the case does not ask for them, and
  /// that the results hold as matched.
  std::vector<Channel> channels;
  int listed = 0;
};

}  // namespace fieldline
