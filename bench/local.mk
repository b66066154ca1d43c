# `make bench` runs every row beside its peers; ROWS='1 3' picks some. CCCL may name newer CUB and Thrust headers.
# `make bench-wide` runs every built-in over sizes, memory and data, and leaves bench/wide.txt and bench/wide.svg.
EXTRA_DIST += bench/cpu_builtins.py bench/cpu_rows.py bench/gpu_rows.py bench/harness.py bench/peers.py bench/wide.py
CLEANFILES += bench/wide.txt bench/wide.svg
PYTHON = python3

if CUDA
EXTRA_PROGRAMS += bench/peers bench/wide
CLEANFILES += bench/peers bench/wide
bench_peers_SOURCES = bench/bandwidth.cu bench/harness.cuh bench/latency.cu bench/peers.cu bench/rows.cu \
	bench/shapes.cu
nodist_EXTRA_bench_peers_SOURCES = link-as.cpp
bench_peers_LDFLAGS = -Wl,-rpath,$(CUDA_LIBRARY_DIR)
bench_peers_LDADD = $(LDADD) $(CUDA_RUNTIME_LIBS) -lcublas
bench_wide_SOURCES = bench/wide.cu bench/wide.cuh
nodist_EXTRA_bench_wide_SOURCES = link-as.cpp
bench_wide_LDADD = $(LDADD) $(CUDA_RUNTIME_LIBS)
GPU_PEERS = bench/peers
GPU_WIDE = bench/wide
endif

.PHONY: bench bench-wide
bench: tools/cudaops $(GPU_PEERS)
	for program in $(GPU_PEERS); do ./$$program $(ROWS) || exit; done
	$(PYTHON) -B $(srcdir)/bench/peers.py $(abs_builddir) $(ROWS)

bench-wide: libcudaops.la $(GPU_WIDE)
	$(MKDIR_P) bench && for program in $(GPU_WIDE); do ./$$program || exit; done >bench/wide.txt
	$(PYTHON) -B $(srcdir)/bench/peers.py $(abs_builddir) wide >>bench/wide.txt
	$(PYTHON) -B $(srcdir)/bench/wide.py bench/wide.txt bench/wide.svg
