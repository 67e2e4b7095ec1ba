// Work on single coefficients: the poles of materials, and the borders between local steps.

/// Advances the filters from E to the current of the poles, and takes that current off E. The two states of a
/// section lie in the places of E and H.
FL_KERNEL void polarize(FL_PARAMETER(Stage, stage), FL_PARAMETER(Elements, elements),
                        FL_PARAMETER(Work, work), FL_PARAMETER(Poles, poles)) {
  FL_UNPACK(Stage, stage);
  FL_UNPACK(Elements, elements);
  FL_UNPACK(Work, work);
  FL_UNPACK(Poles, poles);
  DG_BEGIN(elements.order);
  const int count = 3 * DG_COUNT(nodes);
  const int64 entry = FL_GROUP_ID(0), batch = take_batch(&stage, &elements, &work, FL_GROUP_ID(0));
  // A row that is 1 for E and 0 for H, the direct part, and three rows for each section.
  FL_GLOBAL const scalar* const filter = poles.filters + entry * (2 + 3 * poles.sections) * DG_ROW;
  const real is_e = load_own(filter), direct = load_own(filter + DG_ROW),
             decay = decay_over(stage.decay_span, elements.media, elements.kinds + batch * DG_LANES);
  DG_EACH (row, count) {
    const int64 at = (batch * count + row) * DG_ROW;
    const real e =
        is_e * load_own(stage.fields + at) + (FL_CONSTANT(1) - is_e) * load_other(stage.fields + at);
    real current = direct * e;
    for (int section = 0; section < poles.sections; ++section) {
      FL_GLOBAL const scalar* const entries = filter + (2 + 3 * section) * DG_ROW;
      const int64 memory = poles.memory + ((entry * poles.sections + section) * count + row) * DG_ROW;
      const real state = load_own(stage.fields + memory);
      const real change = stage.span * state_change(load_own(entries), load_own(entries + DG_ROW),
                                                    load_own(entries + 2 * DG_ROW), e, state,
                                                    load_other(stage.fields + memory));
      update_rows(&stage, memory, 1, 1, 1, &change);
      current += state;
    }
    const real change = -stage.span * is_e * current;
    amend_stage(&stage, at, 1, 1, decay, &change);
  }
}

/// An element that begins its step saves each derivative. Half through it, it shows the derivatives there in
/// their place, by their Taylor series. Its state at the end of the step waits meanwhile in the place of the
/// one at the start.
FL_KERNEL void serve_borders(FL_PARAMETER(Borders, borders), FL_PARAMETER(Elements, elements),
                             FL_PARAMETER(Work, work)) {
  FL_UNPACK(Borders, borders);
  FL_UNPACK(Elements, elements);
  FL_UNPACK(Work, work);
  DG_BEGIN(elements.order);
  const int count = 3 * DG_COUNT(nodes), pitch = count * DG_ROW, derivative = borders.derivative;
  const int64 entry = FL_GROUP_ID(0), batch = work.items[entry];
  const int level = elements.levels[batch];
  scalar factors[taylor_terms];  // the time since the start, over the number of the term
  FL_UNROLL
  for (int k = 1; k < taylor_terms; ++k) factors[k] = (scalar)(1 << level) / (scalar)(2 * k);
  DG_EACH (row, count) {
    FL_GLOBAL scalar* const saved = borders.saved + entry * taylor_terms * pitch + row * DG_ROW;
    const int64 at = batch * pitch + row * DG_ROW;
    if (level != borders.midway_level) {
      store_own(saved + derivative * pitch, load_own(borders.fields + at));
      continue;
    }
    real sum = load_own(saved + (taylor_terms - 1) * pitch);
    for (int k = taylor_terms - 2; k >= derivative; --k)
      sum = load_own(saved + k * pitch) + factors[k + 1 - derivative] * sum;
    if (derivative == 0) store_own(saved, load_own(borders.state + at));
    if (derivative == 1) store_own(borders.state + at, load_own(saved));
    store_own(borders.fields + at, sum);
  }
}
