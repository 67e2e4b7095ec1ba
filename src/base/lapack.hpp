#pragma once

// LAPACK's declarations, with the standard library's complex numbers.

#include <complex>
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapack.h>
