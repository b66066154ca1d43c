# The built-ins: kernel text -> CUDA source -> a fat binary -> a C array, for each suffix.
SKELETON_FILES = \
	cuda/arguments.cuh cuda/block.cuh cuda/bracket.cuh cuda/brief.cuh cuda/completion.cuh cuda/drain.cuh \
	cuda/extremes.cuh cuda/finish.cuh cuda/flat.cuh cuda/float_sums.cuh cuda/huge_rows.cuh cuda/integer_sums.cuh \
	cuda/launch.h cuda/moments.cuh cuda/ragged.cuh cuda/reducer.cuh cuda/rows.cuh cuda/teams.cuh cuda/walk.cuh
EXTRA_DIST += $(SKELETON_FILES) cuda/ladder.cuh cuda/survey.cuh build-aux/emit-builtins.c build-aux/embed-headers

CUDA_IMAGES = cuda/f32-image.c cuda/f64-image.c cuda/i32-image.c cuda/i64-image.c cuda/u8-image.c
CUDA_UNITS = $(CUDA_IMAGES:-image.c=.cu)
CUDA_BINARIES = $(CUDA_IMAGES:-image.c=.fatbin)
CLEANFILES += cuda/emit-builtins cuda/headers.c $(CUDA_IMAGES) $(CUDA_UNITS) $(CUDA_BINARIES) cuda/*.d

# C++17 is the newest that CUDA 11.8 compiles.
NVCC_COMPILE = $(NVCC) -std=c++17 --fmad=false $(NVCC_WARNING_FLAGS) -MMD -MP -MF $@.d -I$(srcdir)/include
AM_V_NVCC = $(AM_V_NVCC_$(V))
AM_V_NVCC_ = $(AM_V_NVCC_$(AM_DEFAULT_VERBOSITY))
AM_V_NVCC_0 = @echo "  NVCC    " $@;
-include $(wildcard cuda/*.d)

cuda/emit-builtins: build-aux/emit-builtins.c $(COMPILER_FILES) include/cudaops.h
	$(AM_V_CCLD)$(MKDIR_P) cuda && $(CC_FOR_BUILD) -std=c23 $(INTERNAL_CPPFLAGS) -o $@ $(filter %.c,$^) -lm

# An unchanged unit keeps its date, so a change to the compiler alone rebuilds no device code.
$(CUDA_UNITS): cuda/%.cu: cuda/emit-builtins
	$(AM_V_at)cuda/emit-builtins $* >$@.new && if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(CUDA_BINARIES): %.fatbin: %.cu
	$(AM_V_NVCC)$(NVCC_COMPILE) -I$(srcdir)/lib -I$(srcdir)/cuda $(CUDA_ARCH_FLAGS) -Xfatbin=-compress-all \
	  $(CUDA_COMPRESS_FLAGS) $(NVCCFLAGS) -fatbin -o $@ $<

$(CUDA_IMAGES): cuda/%-image.c: cuda/%.fatbin
	$(AM_V_GEN)printf '%s\n' 'alignas(8) const unsigned char image_$*[] = {' '#embed "$*.fatbin"' '};' >$@

cuda/headers.c: build-aux/embed-headers $(SKELETON_FILES) $(ARITHMETIC_FILES)
	$(AM_V_GEN)$(MKDIR_P) cuda && $(SHELL) $^ >$@.new && mv $@.new $@

# Tests, examples and benchmarks with kernels of their own.
CUDA_RUNTIME_LIBS = -L$(CUDA_LIBRARY_DIR) -lcudart_static -lrt -ldl
CLEANFILES += bench/*.d examples/*.d
-include $(wildcard bench/*.d examples/*.d)

.cu.$(OBJEXT):
	$(AM_V_NVCC)$(MKDIR_P) $(@D) && $(NVCC_COMPILE) -O2 --extended-lambda $(if $(CCCL),-I$(CCCL)) \
	  $(CUDA_ARCH_FLAGS) -Xcompiler=-fPIC,-Wall,-Wextra $(NVCCFLAGS) -c -o $@ $<
