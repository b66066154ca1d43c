# Test programs and scripts print TAP. docs/testing.md lists the variables that they read.
TEST_EXTENSIONS = .test .sh
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh --comments
SH_LOG_DRIVER = $(TEST_LOG_DRIVER)
AM_TESTS_ENVIRONMENT = export CC='$(CC)' CXX='$(CXX)' TEST_FLAGS='$(WARNING_FLAGS) $(INSTRUMENT_FLAGS)' \
	XDG_CACHE_HOME='$(abs_builddir)/tests/cache-home' CUDA_LIBRARY_DIR='$(CUDA_LIBRARY_DIR)' \
	ASAN_OPTIONS=allocator_may_return_null=1:protect_shadow_gap=0 \
	TSAN_OPTIONS='allocator_may_return_null=1:suppressions=$(abs_srcdir)/tests/tsan.supp';

TEST_SCRIPT_FILES = tests/command.sh tests/library.sh tests/manual.sh tests/mpi.sh tests/python.sh
EXTRA_DIST += $(TEST_SCRIPT_FILES) tests/fuzz.c tests/fuzz-corpus tests/missing.sh tests/mpi_sums.c \
	tests/oracle_prelude.h tests/python_guest.py tests/tap.sh tests/tsan.supp
TESTS += $(TEST_SCRIPT_FILES)

# A locale with a decimal comma. Its test is skipped if this cannot be made.
check_DATA = tests/locales
tests/locales:
	-$(AM_V_GEN)$(MKDIR_P) $@ && localedef -i de_DE -f UTF-8 $@/de_DE.UTF-8

check_PROGRAMS += tests/unload
tests_unload_LDADD = -ldl

if HAVE_TEST_LIBRARIES
check_LTLIBRARIES = tests/libharness.la
tests_libharness_la_SOURCES = tests/exact.c tests/exact.h tests/harness.c tests/harness.h tests/helpers.c \
	tests/random_kernels.c tests/random_kernels.h
tests_libharness_la_LIBADD = tools/libsweep.la $(TEST_LIBS)
AM_CPPFLAGS += $(TEST_CFLAGS)
HARNESS = tests/libharness.la $(LDADD)

SUITES = tests/sweep.test tests/sums.test tests/vectors.test tests/builtins.test tests/arguments.test \
	tests/contexts.test tests/streams.test tests/process.test tests/cxx.test tests/language.test \
	tests/maths.test tests/oracle.test tests/rows.test tests/batches.test tests/batch_overlaps.test \
	tests/limits.test tests/segments.test tests/semantics.test tests/failures.test tests/soak.test
tests_arguments_test_LDADD = $(HARNESS)
tests_builtins_test_LDADD = $(HARNESS)
tests_contexts_test_LDADD = $(HARNESS)
tests_language_test_LDADD = $(HARNESS)
tests_maths_test_LDADD = $(HARNESS)
tests_oracle_test_LDADD = $(HARNESS) -ldl
tests_rows_test_LDADD = $(HARNESS)
tests_batches_test_LDADD = $(HARNESS)
tests_batch_overlaps_test_LDADD = $(HARNESS)
tests_process_test_LDADD = $(HARNESS)
tests_streams_test_LDADD = $(HARNESS)
tests_sums_test_LDADD = $(HARNESS)
tests_sweep_test_LDADD = $(HARNESS)
tests_vectors_test_LDADD = $(HARNESS)
tests_limits_test_LDADD = $(HARNESS)
tests_segments_test_LDADD = $(HARNESS)
tests_semantics_test_LDADD = $(HARNESS)
tests_cxx_test_SOURCES = tests/cxx.cpp

# The library's calls of these go through tests/injection.c.
WRAPPED = calloc free malloc newlocale open_memstream posix_memalign pthread_create pthread_setspecific \
	reallocarray scandirat strndup tsearch
tests_failures_test_SOURCES = tests/failures.c tests/injection.c tests/injection.h
tests_failures_test_CPPFLAGS = $(INTERNAL_CPPFLAGS)
tests_failures_test_LDFLAGS = $(WRAPPED:%=-Wl,--wrap=%)
tests_failures_test_LDADD = tests/libharness.la lib/libinternal.la

# These two watch the GPU's free memory, so each runs alone.
tests/soak.log: $(filter-out tests/soak.log tests/footprint.log,$(TEST_LOGS))
tests/footprint.log: $(filter-out tests/footprint.log,$(TEST_LOGS))
tests_soak_test_CPPFLAGS = $(AM_CPPFLAGS)
tests_soak_test_LDADD = $(HARNESS)

if CUDA
SUITES += tests/footprint.test tests/foreign.test tests/graphs.test tests/guest.test tests/nvrtc.test
tests_nvrtc_test_CPPFLAGS = $(INTERNAL_CPPFLAGS)
tests_nvrtc_test_LDADD = tests/libharness.la lib/libinternal.la
tests_foreign_test_LDADD = $(HARNESS) $(CUDA_RUNTIME_LIBS)
tests_graphs_test_LDADD = $(HARNESS) $(CUDA_RUNTIME_LIBS)
tests_footprint_test_LDADD = $(HARNESS) $(CUDA_RUNTIME_LIBS)
WRAPPED += dlsym
tests_failures_test_SOURCES += tests/failures_cuda.c
tests_soak_test_CPPFLAGS += -DWITH_CUDA_RUNTIME
tests_soak_test_LDADD += $(CUDA_RUNTIME_LIBS)
tests_guest_test_SOURCES = tests/guest.c tests/with_cuda.h cuda/test_kernels.cu cuda/test_kernels.h
nodist_EXTRA_tests_guest_test_SOURCES = link-as.cpp
tests_guest_test_LDADD = $(HARNESS) $(CUDA_RUNTIME_LIBS)
endif

check_PROGRAMS += $(SUITES)
TESTS += $(SUITES)
else
TESTS += tests/missing.sh
endif

# After --enable-coverage: runs the tests, and reports on the library's and the command's lines.
.PHONY: coverage
coverage:
	lcov --quiet --zerocounters --directory .
	$(MAKE) $(AM_MAKEFLAGS) check
	lcov --quiet --capture --directory lib --directory tools --output-file coverage.all
	lcov --quiet --extract coverage.all '$(abs_srcdir_real)/lib/*' '$(abs_srcdir_real)/tools/*' --output-file coverage.info
	genhtml --quiet --output-directory coverage-report coverage.info
	lcov --summary coverage.info
abs_srcdir_real = $(realpath $(srcdir))
CLEANFILES += coverage.all coverage.info \
	$(addsuffix /*.gc[dn][ao],bench cuda examples lib lib/* lib/*/* tests tools)

clean-local:
	rm -rf tests/cache-home tests/locales coverage-report
