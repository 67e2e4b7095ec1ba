typedef struct {
  int count;
  scalar slope, offsets[2];  ///< of the line; a comment may hold } and ;
} Line;

typedef struct {
  unsigned char shift;
  Line  // a type may stand on a line of its own
      line;
  FL_IN_RESTRICT(scalar) x;
  int64 last;
  FL_OUT(stored) y;
} Mapping;
