# Each example checks its own answer, so all but summary, which wants a file, are tests too.
SELF_CHECKING_EXAMPLES = examples/conjugate_gradient examples/exact_sum examples/from_cxx examples/ladder \
	examples/monte_carlo examples/sensors examples/tasks examples/vector_add
check_PROGRAMS += $(SELF_CHECKING_EXAMPLES) examples/summary
TESTS += $(SELF_CHECKING_EXAMPLES)
EXTRA_DIST += examples/example.h examples/from_python.py

examples_from_cxx_SOURCES = examples/from_cxx.cpp
examples_conjugate_gradient_CPPFLAGS = $(AM_CPPFLAGS)
examples_conjugate_gradient_LDADD = $(LDADD)

if CUDA
examples_conjugate_gradient_CPPFLAGS += -DWITH_CUDA_RUNTIME
examples_conjugate_gradient_LDADD += $(CUDA_RUNTIME_LIBS)

SELF_CHECKING_EXAMPLES += examples/parallel_for
examples_parallel_for_SOURCES = examples/parallel_for.cu
nodist_EXTRA_examples_parallel_for_SOURCES = link-as.cpp
examples_parallel_for_LDADD = $(LDADD) $(CUDA_RUNTIME_LIBS)
endif
