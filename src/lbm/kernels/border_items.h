// The border of one fluid on a GPU. A work item takes a link, so that neighbours read their state together,
// and then one takes each cell. cpu/rows_simd.cpp goes cell by cell.

FL_KERNEL void send_over_links(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, links)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, links);
  if (FL_GLOBAL_ID(0) >= links.count) return;
  const Link link = lattice.border.links[links.first + FL_GLOBAL_ID(0)];
  if (link.sent == 0) return;
  Place place;
  find_place(&lattice, link.cell, &place);
  send_over_link(&lattice, &lattice.fluid, &links, &place, &link);
}

FL_KERNEL void receive_over_links(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, links),
                                  FL_OUT(scalar) returns) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, links);
  if (FL_GLOBAL_ID(0) >= links.count) return;
  const int n = links.first + (int)FL_GLOBAL_ID(0);
  const Link link = lattice.border.links[n];
  Place place;
  find_place(&lattice, link.cell, &place);
  const scalar returned = receive_over_link(&lattice, &links, &place, &link);
  if (LINK_LEAKS(link)) returns[n] = returned;
}

FL_KERNEL void finish_cells(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, cells),
                            FL_IN(scalar) returns) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, cells);
  if (FL_GLOBAL_ID(0) >= cells.count) return;
  const int entry = cells.first + (int)FL_GLOBAL_ID(0);
  const BorderCell own = lattice.border.cells[entry];
  if (own.has_leak == 0 && own.has_pressure == 0 && (own.mirrors == 0 || lattice.border.far_sides == 0))
    return;
  Place place;
  find_place(&lattice, own.cell, &place);
  scalar returned = 0;
  // Several at a time, so that their loads overlap.
  for (int first = own.first_link, end = first_link(&lattice, entry + 1); own.has_leak != 0 && first < end;
       first += 8) {
    FL_UNROLL
    for (int n = 0; n < 8; ++n) returned += first + n < end ? returns[first + n] : 0;
  }
  finish_cell(&lattice, &lattice.model, &cells, entry, &place, returned);
}
