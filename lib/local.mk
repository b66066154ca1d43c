lib_LTLIBRARIES = libcudaops.la

# current:revision:age. A release raises revision if only the code changed. If it adds to the interface, it raises
# current and age and zeroes revision; if it breaks it, it raises current and zeroes both.
LIBRARY_VERSION = 0:0:0

# nodelete: pooled threads and CUDA graphs hold our code after a dlclose.
libcudaops_la_SOURCES =
libcudaops_la_LIBADD = lib/libinternal.la
libcudaops_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -Wl,--version-script=$(srcdir)/lib/cudaops.map -Wl,-z,nodelete
if !INSTRUMENTED
libcudaops_la_LDFLAGS += -Wl,-z,defs
endif
EXTRA_libcudaops_la_DEPENDENCIES = lib/cudaops.map
EXTRA_DIST += lib/cudaops.map

INTERNAL_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/lib -I$(srcdir)/cuda
INTERNAL_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-semantic-interposition -fno-math-errno -fno-lto

ARITHMETIC_FILES = lib/arithmetic/boundaries.h lib/arithmetic/digits.h lib/arithmetic/finish.h lib/arithmetic/operations.h \
	lib/arithmetic/order.h lib/arithmetic/portable.h lib/arithmetic/rounding.h

# All that turns kernel text into CUDA source. The build runs this too.
COMPILER_FILES = $(ARITHMETIC_FILES) lib/error.c lib/error.h cuda/launch.h \
	lib/kernel/builtins.c lib/kernel/builtins.h lib/kernel/compile.c lib/kernel/compiler.h \
	lib/kernel/declarations.c lib/kernel/emitter.c lib/kernel/emitter.h lib/kernel/expressions.c \
	lib/kernel/kernel.h lib/kernel/lexer.c lib/kernel/literals.c lib/kernel/reductions.c lib/kernel/shape.c \
	lib/kernel/shape.h lib/kernel/statements.c lib/kernel/tables.c lib/kernel/typing.c

# The whole library with its hidden symbols, which the tests of its parts link.
noinst_LTLIBRARIES += lib/libinternal.la
lib_libinternal_la_CPPFLAGS = $(INTERNAL_CPPFLAGS)
lib_libinternal_la_CFLAGS = $(INTERNAL_CFLAGS)
lib_libinternal_la_LIBADD = lib/cpu/libbaseline.la $(VECTOR_LIBS) -lm -ldl -lpthread
lib_libinternal_la_SOURCES = $(COMPILER_FILES) \
	lib/allocations.c lib/allocations.h lib/batch.h lib/batch_check.c lib/batch_overlap.c \
	lib/batch_scan.c lib/batch_scan.h lib/batch_sweep.c \
	lib/call.h lib/check.c lib/clock.h lib/context.c lib/context.h lib/devices.c lib/elements.c lib/fanout.c \
	lib/float_mode.h lib/host.c lib/kernels.c lib/memory.c lib/mirror.c lib/overlap.c lib/prefetch.h \
	lib/route.c lib/rows.c lib/rows.h lib/run.c lib/run_rows.c lib/slicer.c lib/slicer.h lib/state.c \
	lib/state.h lib/stream.c lib/timer.c lib/workers.c lib/workers.h lib/workspace.c lib/workspace.h \
	lib/cpu/backend.c lib/cpu/backend.h lib/cpu/brief.c lib/cpu/brief.h lib/cpu/interpreter.c \
	lib/cpu/interpreter.h lib/cpu/isa.c lib/cpu/isa.h lib/cpu/program.c lib/cpu/program.h lib/cpu/rows.c \
	lib/cpu/search.c lib/reference/backend.c lib/reference/exact.c lib/reference/exact.h lib/gpu/gpu.h

if CUDA
lib_libinternal_la_CPPFLAGS += -DNVRTC_SONAME='"$(NVRTC_SONAME)"' -DCUDA_LIBRARY_DIR='"$(CUDA_LIBRARY_DIR)"'
lib_libinternal_la_SOURCES += \
	lib/gpu/backend.c lib/gpu/cache.c lib/gpu/cache.h lib/gpu/code.c lib/gpu/code.h lib/gpu/device.c \
	lib/gpu/device.h lib/gpu/driver.c lib/gpu/driver.h lib/gpu/headers.h lib/gpu/launcher.c lib/gpu/launcher.h \
	lib/gpu/locate.c lib/gpu/mailbox.c lib/gpu/mailbox.h lib/gpu/memory.c lib/gpu/nvrtc.c lib/gpu/nvrtc.h \
	lib/gpu/packing.c lib/gpu/packing.h lib/gpu/ragged.c lib/gpu/ragged.h lib/gpu/rows.c lib/gpu/scope.c \
	lib/gpu/slot.c lib/gpu/slot.h lib/gpu/staging.c lib/gpu/staging.h lib/gpu/stream.c lib/gpu/timing.c \
	lib/gpu/transfer.c
nodist_lib_libinternal_la_SOURCES = $(CUDA_IMAGES) cuda/headers.c
else
lib_libinternal_la_SOURCES += lib/gpu/absent.c
endif

# The vector loops, once for each instruction set. Clang warns of each loop that a set cannot vectorise. Pairing
# the adds to a sum's digits would make each wait for the last.
VECTOR_FILES = lib/cpu/vector/anchors.h lib/cpu/vector/exact.c lib/cpu/vector/extremes.c lib/cpu/vector/float_sums.c \
	lib/cpu/vector/inexact.c lib/cpu/vector/integer_sums.c lib/cpu/vector/split.c
VECTOR_CFLAGS = $(INTERNAL_CFLAGS) -fopenmp-simd -fno-trapping-math -fno-tree-slp-vectorize -Wno-pass-failed

noinst_LTLIBRARIES += lib/cpu/libbaseline.la
lib_cpu_libbaseline_la_SOURCES = $(VECTOR_FILES)
lib_cpu_libbaseline_la_CPPFLAGS = $(INTERNAL_CPPFLAGS) -DISA=baseline
lib_cpu_libbaseline_la_CFLAGS = $(VECTOR_CFLAGS)

if X86_VECTORS
noinst_LTLIBRARIES += lib/cpu/libavx2.la lib/cpu/libavx512.la
lib_libinternal_la_LIBADD += lib/cpu/libavx2.la lib/cpu/libavx512.la
lib_cpu_libavx2_la_SOURCES = $(VECTOR_FILES)
lib_cpu_libavx2_la_CPPFLAGS = $(INTERNAL_CPPFLAGS) -DISA=avx2
lib_cpu_libavx2_la_CFLAGS = $(VECTOR_CFLAGS) -mavx2 -mfma -mbmi2
lib_cpu_libavx512_la_SOURCES = $(VECTOR_FILES)
lib_cpu_libavx512_la_CPPFLAGS = $(INTERNAL_CPPFLAGS) -DISA=avx512
lib_cpu_libavx512_la_CFLAGS = $(lib_cpu_libavx2_la_CFLAGS) -mavx512vl -mavx512dq -mavx512bw -mprefer-vector-width=512
endif

# A static library cannot hide its inner names, so they get our prefix, and never clash with a program's.
# Link-time optimisation would keep the old names, and so is off.
install-exec-hook:
	archive='$(DESTDIR)$(libdir)/libcudaops.a'; test ! -f "$$archive" || $(OBJCOPY) -D \
	  $$($(NM) -g --defined-only "$$archive" | \
	     $(AWK) 'NF == 3 && $$3 !~ /^(cudaops_|_)/ { print "--redefine-sym", $$3 "=cudaops__" $$3 }') "$$archive"
