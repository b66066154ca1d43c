# CUDAOPS_VECTORS: the CPU's loops are built for AVX2 and AVX-512 as well, where glibc has the vector maths.
AC_DEFUN([CUDAOPS_VECTORS], [
  x86_vectors=no
  vector_summary='portable loops and libm'
  AS_CASE([$host_cpu],
    [x86_64], [AC_CHECK_LIB([mvec], [_ZGVeN8v_tanh], [x86_vectors=yes], [], [-lm])],
    [i?86], [CFLAGS="$CFLAGS -msse2 -mfpmath=sse"])
  AS_IF([test "$x86_vectors" = yes], [
    vector_summary='SSE2, AVX2 or AVX-512 at run time, and libmvec'
    AC_DEFINE([HAVE_X86_VECTORS])
    AC_SUBST([VECTOR_LIBS], [-lmvec])])
  AM_CONDITIONAL([X86_VECTORS], [test "$x86_vectors" = yes])
])
