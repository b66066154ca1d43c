# `make bench` runs every row beside its peers; ROWS='1 3' picks some. CCCL may name newer CUB and Thrust headers.
EXTRA_DIST += bench/cpu_rows.py bench/gpu_rows.py bench/harness.py bench/peers.py
PYTHON = python3

if CUDA
EXTRA_PROGRAMS += bench/peers
CLEANFILES += bench/peers
bench_peers_SOURCES = bench/bandwidth.cu bench/harness.cuh bench/latency.cu bench/peers.cu bench/rows.cu \
	bench/shapes.cu
nodist_EXTRA_bench_peers_SOURCES = link-as.cpp
bench_peers_LDFLAGS = -Wl,-rpath,$(CUDA_LIBRARY_DIR)
bench_peers_LDADD = $(LDADD) $(CUDA_RUNTIME_LIBS) -lcublas
GPU_PEERS = bench/peers
endif

.PHONY: bench
bench: tools/cudaops $(GPU_PEERS)
	for program in $(GPU_PEERS); do ./$$program $(ROWS) || exit; done
	$(PYTHON) -B $(srcdir)/bench/peers.py $(abs_builddir) $(ROWS)
