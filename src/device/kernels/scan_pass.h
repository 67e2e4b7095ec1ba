/// Each group takes `segment` consecutive values, and has one entry of `partials`.
typedef struct {
  int64 count, segment;
  FL_IN(element) values;
  FL_OUT(element) partials;
} ScanPass;
