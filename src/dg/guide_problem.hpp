#pragma once

// The eigenvalue problem of a guide, after J.-F. Lee, D.-K. Sun and Z. J. Cendes, IEEE Trans. MTT 39 (1991)
// 1262. For the transverse field e, the one along the guide in the form of a potential p, and the wavenumber
// b:
//
//   (curl e, curl v) / mu - k^2 eps (e, v) = -b^2 ((e + grad p, v + grad q) / mu - k^2 eps (p, q))
//
// For H, eps and mu change places.

#include "dg/cross_section.hpp"
#include "fieldline/dg/port.hpp"

namespace fieldline::dg {

class GuideProblem {
 public:
  GuideProblem(const Model& model, std::span<const SidePoint> points, const CrossSection& section);
  ~GuideProblem();

  void set_frequency(double frequency);
  /// That a wavenumber can have.
  [[nodiscard]] double largest_square() const;
  /// Those with the largest squares, in that order. Their patterns are e and (e + grad p) / mu, of any size.
  [[nodiscard]] std::vector<GuideMode> modes(int count);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fieldline::dg
