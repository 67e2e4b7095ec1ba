// Two relaxation times (Ginzburg, Verhaeghe and d'Humieres 2008). The even moments give the viscosity, and
// the odd ones, through the magic number, the place of a wall.

typedef struct {
  scalar odd_rate;
} Trt;

FL_INLINE void collide_trt(const Trt* trt, Cell* cell) { relax(cell->shear_rate, trt->odd_rate, cell); }
