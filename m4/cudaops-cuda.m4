# CUDAOPS_CUDA: finds a CUDA toolkit whose nvcc works, or settles for the CPU alone.
AC_DEFUN([CUDAOPS_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
      [require the CUDA toolkit, in DIR if given; --without-cuda builds for the CPU alone
       @<:@default: use one if it is found@:>@])],
    [], [with_cuda=check])
  AC_ARG_WITH([cuda-arch],
    [AS_HELP_STRING([--with-cuda-arch=LIST],
      [GPUs to build for, such as 80,90; PTX is added for the last
       @<:@default: every family from 70 on that nvcc supports@:>@])],
    [], [with_cuda_arch=all])
  AC_ARG_VAR([NVCC], [the CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [flags for the CUDA compiler])

  have_cuda=no
  cuda_summary='none (--without-cuda); calls run on the CPU'
  AS_IF([test "$with_cuda" != no], [
    AS_CASE([$with_cuda],
      [yes | check], [cuda_path=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin:/opt/cuda/bin],
      [cuda_path=$with_cuda/bin])
    AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])
    _CUDAOPS_ARCHITECTURES
    _CUDAOPS_TOOLKIT
    AS_IF([test "$have_cuda" = yes], [],
      [test "$with_cuda" != check || test "$with_cuda_arch" != all],
      [AC_MSG_ERROR([CUDA was asked for, but $cuda_problem])],
      [cuda_summary="none, as $cuda_problem; calls run on the CPU"])])
  AS_IF([test "$have_cuda" = yes],
    [CUDA_CONFIGURE_FLAGS="--with-cuda --with-cuda-arch='$with_cuda_arch' NVCC='$NVCC' NVCCFLAGS='$NVCCFLAGS'"],
    [CUDA_CONFIGURE_FLAGS=--without-cuda])
  AC_SUBST([CUDA_CONFIGURE_FLAGS])
  AM_CONDITIONAL([CUDA], [test "$have_cuda" = yes])
])

# Sets CUDA_ARCH_FLAGS. A cubin runs on later GPUs of its own family, and PTX on later families.
# The kernels' atomics need compute capability 7.0.
AC_DEFUN([_CUDAOPS_ARCHITECTURES], [
  cuda_last=
  CUDA_ARCH_FLAGS=
  AS_IF([test "$with_cuda_arch" = all],
    [cuda_archs=$("$NVCC" --list-gpu-code 2>&AS_MESSAGE_LOG_FD | sed 's/sm_//' | sort -n |
       grep -xE '75|(@<:@7-9@:>@|..)0')],
    [cuda_archs=$(echo "$with_cuda_arch" | sed 's/sm_//g; s/\.//g; s/@<:@,;@:>@/ /g')])
  for arch in $cuda_archs; do
    AS_CASE([$arch], [*@<:@!0-9af@:>@* | @<:@1-6@:>@?],
      [AC_MSG_ERROR([--with-cuda-arch takes numbers from 70 on, such as 80,90, not '$arch'])])
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$arch,code=sm_$arch"
    cuda_last=$arch
  done
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$cuda_last,code=compute_$cuda_last"
  AC_SUBST([CUDA_ARCH_FLAGS])
])

# Sets have_cuda, or cuda_problem. nvcc itself says where its headers are.
AC_DEFUN([_CUDAOPS_TOOLKIT], [
  cuda_problem='nvcc was not found'
  AS_IF([test -n "$NVCC"], [
    AC_MSG_CHECKING([whether $NVCC works])
    cuda_problem="$NVCC cannot compile for these GPUs (see config.log; if it refuses g++, pass NVCCFLAGS=-ccbin=OLDER_G++)"
    printf '@%:@include <%s.h>\n' cuda nvrtc >conftest.cu
    echo '__global__ void probe(int *x) { *x = 1; }' >>conftest.cu
    AS_IF([$NVCC $NVCCFLAGS -std=c++17 $CUDA_ARCH_FLAGS -fatbin -MD -MF conftest.d -o conftest.fatbin \
             conftest.cu >&AS_MESSAGE_LOG_FD 2>&1], [have_cuda=yes])
    AC_MSG_RESULT([$have_cuda])])

  AS_IF([test "$have_cuda" = yes], [
    cuda_include=$(tr ' ' '\n' <conftest.d | sed -n 's,/cuda\.h$,,p' | sed 1q)
    cuda_include=$(cd "$cuda_include" && pwd)
    cuda_version=$(sed -n 's/^@%:@define CUDA_VERSION //p' "$cuda_include/cuda.h")
    cuda_major=$((cuda_version / 1000))
    AS_IF([test "$cuda_include" != /usr/include], [CUDA_CPPFLAGS="-isystem $cuda_include"])
    CUDA_LIBRARY_DIR=${cuda_include%/*}/lib
    AS_IF([test -d "${CUDA_LIBRARY_DIR}64"], [CUDA_LIBRARY_DIR=${CUDA_LIBRARY_DIR}64])
    AS_IF([test "$cuda_major" = 11], [NVRTC_SONAME=libnvrtc.so.11.2], [NVRTC_SONAME=libnvrtc.so.$cuda_major])
    AS_IF([$NVCC --help | grep -q -e --compress-mode],
      [CUDA_COMPRESS_FLAGS=--compress-mode=size])
    cuda_summary="CUDA $cuda_major.$((cuda_version % 1000 / 10)) from $NVCC, for architectures: $with_cuda_arch"])
  rm -f conftest.cu conftest.d conftest.fatbin
  AC_SUBST([CUDA_CPPFLAGS])
  AC_SUBST([CUDA_COMPRESS_FLAGS])
  AC_SUBST([CUDA_LIBRARY_DIR])
  AC_SUBST([NVRTC_SONAME])
])
