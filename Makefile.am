ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include $(CUDA_CPPFLAGS)
# Results must not depend on the compiler, so it may not fuse a multiply and an add.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off $(WARNING_FLAGS) $(INSTRUMENT_FLAGS)
AM_CXXFLAGS = -std=c++17 -pthread -ffp-contract=off $(WARNING_FLAGS) $(INSTRUMENT_FLAGS)
LDADD = libcudaops.la -lm

include_HEADERS = include/cudaops.h include/cudaops_generic.h include/cudaops_mpi.h include/cudaops.hpp include/cudaops.cuh
pkgconfig_DATA = cudaops.pc

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
EXTRA_DIST =
CLEANFILES =
TESTS =

include lib/local.mk
include cuda/local.mk
include tools/local.mk
include examples/local.mk
include tests/local.mk
include bench/local.mk
