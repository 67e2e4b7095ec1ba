// The collision of one cell: the force and the eddy viscosity, around a row of collisions/table.h.

#define NUMBER_COLLISION(name, Type, constants) COLLISION_##name,
enum { COLLISIONS(NUMBER_COLLISION) };

FL_INLINE void load_parameters(const Model* model, int bytes, scalar* parameters) {
  FL_UNROLL
  for (int n = 0; n < bytes / (int)sizeof(scalar); ++n) parameters[n] = model->parameters[n];
}

#define CALL_COLLISION(name, Type, constants)                   \
  case COLLISION_##name: {                                      \
    Type parameters;                                            \
    load_parameters(model, sizeof(Type), (scalar*)&parameters); \
    collide_##name(&parameters, cell);                          \
  } break;

/// `cell` is prepared.
FL_INLINE void collide_cell(const Model* model, const real* force, Cell* cell, real* f) {
  cell->shear_rate = local_shear_rate(model, cell);
  switch (model->collision) { COLLISIONS(CALL_COLLISION) }
  if ((model->flags & IS_FORCED) != 0) add_half_force(model, &cell->moments, force, 1, &cell->pairs);
  join_pairs(&cell->pairs, f);
}

FL_INLINE void collide(const Model* model, const real* force, real* f) {
  Cell cell;
  prepare_cell(model, force, f, &cell);
  collide_cell(model, force, &cell, f);
}

FL_INLINE void collide_moments(const Model* model, const real* force, const real* kept, real* f) {
  Cell cell;
  prepare_from_moments(model, force, kept, &cell);
  collide_cell(model, force, &cell, f);
}
