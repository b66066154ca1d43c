ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include $(CUDA_CPPFLAGS)
# Results must not depend on the compiler, so it may not fuse a multiply and an add.
AM_CFLAGS = -std=c23 -pthread -ffp-contract=off $(WARNING_FLAGS) $(INSTRUMENT_FLAGS)
AM_CXXFLAGS = -std=c++23 -pthread -ffp-contract=off $(WARNING_FLAGS) $(INSTRUMENT_FLAGS)
LDADD = libcudaops.la -lm

include_HEADERS = include/cudaops.h include/cudaops_generic.h include/cudaops_mpi.h include/cudaops.hpp include/cudaops.cuh
pkgconfig_DATA = cudaops.pc
cmakedir = $(libdir)/cmake/cudaops
cmake_DATA = cmake/cudaops-config.cmake cmake/cudaops-config-version.cmake
dist_doc_DATA = NEWS README.md docs/architecture.md docs/performance.md docs/speed.svg docs/testing.md

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
EXTRA_DIST = .clang-format .clang-tidy cmake/cudaops-config.cmake.in cmake/cudaops-config-version.cmake.in quickstart
CLEANFILES = $(cmake_DATA)
TESTS =

# distcheck builds as this tree was configured to.
AM_DISTCHECK_CONFIGURE_FLAGS = $(CUDA_CONFIGURE_FLAGS)

# The paths are relative to the file's own folder, so that an installed tree can be moved.
cmake/%.cmake: cmake/%.cmake.in Makefile
	$(AM_V_GEN)$(MKDIR_P) cmake && $(SED) -e 's|@''VERSION@|$(VERSION)|' -e 's|@''VECTOR_LIBS@|$(VECTOR_LIBS)|' \
	  -e "s|@""INCLUDE_PATH@|$$(realpath -ms --relative-to='$(cmakedir)' '$(includedir)')|" $< >$@

include lib/local.mk
include cuda/local.mk
include tools/local.mk
include examples/local.mk
include tests/local.mk
include bench/local.mk
include man/local.mk
