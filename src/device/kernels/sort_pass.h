/// One pass of a radix sort, on the digit `key >> shift & mask` of at most eight bits. Each group takes
/// `segment` consecutive pairs.
typedef struct {
  int count, segment, shift, mask;
  FL_IN(sort_key) keys;
  FL_OUT(int) counts;  ///< a row for each digit, and a column for each group
} SortPass;
