AC_PREREQ([2.71])
AC_INIT([libcudaops],
  m4_esyscmd_s([sed -n 's/^.define CUDAOPS_VERSION_[A-Z]* //p' include/cudaops.h | paste -sd. -]))
AC_CONFIG_SRCDIR([include/cudaops.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects dist-xz tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __GNUC__ < 16 && __clang_major__ < 22
#error
#endif
]])], [], [AC_MSG_ERROR([$CC is too old; set CC and CXX to GCC 16, clang 22 or later])])
AC_PROG_AWK
AM_PROG_AR
LT_INIT([pic-only])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_VAR([CC_FOR_BUILD], [C compiler for the program that writes the built-ins' CUDA source])
AS_IF([test "$cross_compiling" = yes], [: "${CC_FOR_BUILD:=cc}"], [: "${CC_FOR_BUILD:=$CC}"])

CUDAOPS_VECTORS
CUDAOPS_CUDA
CUDAOPS_DEVELOPER_OPTIONS

# Only `make check` needs these.
PKG_CHECK_MODULES([TEST], [check mpfr], [have_test_libraries=yes], [have_test_libraries=no])
AM_CONDITIONAL([HAVE_TEST_LIBRARIES], [test "$have_test_libraries" = yes])

AC_CONFIG_FILES([Makefile cudaops.pc])
AC_OUTPUT

AC_MSG_NOTICE([libcudaops $PACKAGE_VERSION

  GPU:    $cuda_summary
  CPU:    $vector_summary
  Tests:  $have_test_libraries (they need Check and MPFR)
])
