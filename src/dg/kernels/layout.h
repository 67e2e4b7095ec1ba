// How the host and the kernels lay out their arrays.
//
// Elements form batches of DG_LANES. A row holds one number for each element of a batch and each of E and H,
// with the two fields side by side. A batch has three rows for each Bernstein coefficient: the covariant
// components J^T E and J^T Z0 H. Time is in metres of light travel.

/// The numbers of Bernstein coefficients at the highest order.
enum {
  most_order = 6,
  most_nodes = 84,
  most_lower_nodes = 56,
  most_face_nodes = 28,
  most_raised_face_nodes = 36
};

/// The index of E's first component at a coefficient.
FL_INLINE int64 index_in_fields(int lanes, int nodes, int slot, int node) {
  return ((int64)(slot / lanes) * nodes + node) * 6 * lanes + 2 * (slot % lanes);
}

/// A face's two edges from its lowest vertex are two reference axes, from each of which face 0 subtracts axis
/// 0.
FL_INLINE int edge_axis(int face, int edge) { return edge == 0 ? (face < 2 ? 1 : 0) : (face < 3 ? 2 : 1); }

/// Point sets and the coefficients in their matrices are padded to a multiple of this.
enum { point_padding = 4 };

/// The columns of a medium, which elements with the same material and surroundings share. Each holds a number
/// for E and one for H.
enum {
  medium_gain,        // 1 / permittivity, or -1 / permeability
  medium_decay,       // conductivity / permittivity
  medium_relaxation,  // the logarithm of the factor by which a stiff conductor's permittivity is raised
  medium_energy,      // the true permittivity or permeability
  medium_central,     // for each face
  medium_penalty = medium_central + 4,
  medium_columns = medium_penalty + 4
};

/// Numbers at each point of the PML: the matrix from covariant components to the PML's axes, and the
/// rates along those.
enum { pml_rates = 9, pml_entries = 12 };

/// A section of a filter is (first s + zeroth) / (s^2 + damping s + frequency^2); see physics/filter.h.
enum { section_first, section_zeroth, section_damping, section_frequency, section_entries };

/// Numbers of a sheet: for each side the weights of its E and of its turned H, the face's metric over its
/// area, the sum of the sides' admittances, and the direct part of its filter. The sections follow.
enum { sheet_metric = 4, sheet_admittance = 7, sheet_direct, sheet_entries };

/// An element that borders shorter steps saves its fields and so many derivatives, less one.
enum { taylor_terms = 5 };

/// The sparse derivative and lift of one order; see docs/discontinuous-galerkin.md.
typedef struct {
  int nodes, lower_nodes, face_nodes, raised_face_nodes;
  /// For each coefficient of the next lower degree, those with one exponent raised, and those exponents.
  int raised[most_lower_nodes][4];
  scalar raise_weights[most_lower_nodes][4];
  /// The same on a face.
  int face_raised[most_face_nodes][3];
  /// The coefficients in sheets at a growing distance from a face: each one's place in its sheet, its weights
  /// of the sheet before, and its index for each face. The last is also packed, with a byte for each face.
  int sheet_place[most_nodes];
  scalar sheet_weights[most_nodes][3];
  int sheet_nodes[4][most_nodes];
  int packed_face_nodes[most_face_nodes];
} Tables;
