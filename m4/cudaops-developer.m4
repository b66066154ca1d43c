# CUDAOPS_DEVELOPER_OPTIONS: warnings as errors, sanitizers and coverage.
AC_DEFUN([CUDAOPS_DEVELOPER_OPTIONS], [
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
  AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers@<:@=LIST@:>@],
      [build the host code with sanitizers, such as thread @<:@default: address,undefined@:>@])])
  AC_ARG_ENABLE([coverage], [AS_HELP_STRING([--enable-coverage], [count lines for `make coverage'])])

  WARNING_FLAGS='-Wall -Wextra'
  AS_IF([test "$enable_werror" = yes], [
    WARNING_FLAGS="$WARNING_FLAGS -Werror"
    NVCC_WARNING_FLAGS=-Werror=all-warnings])
  AS_IF([test "$enable_sanitizers" = yes], [enable_sanitizers=address,undefined])
  AS_IF([test "${enable_sanitizers:-no}" != no],
    [INSTRUMENT_FLAGS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"])
  AS_IF([test "$enable_coverage" = yes],
    [INSTRUMENT_FLAGS="$INSTRUMENT_FLAGS --coverage -fprofile-update=atomic"])
  AM_CONDITIONAL([INSTRUMENTED], [test -n "$INSTRUMENT_FLAGS"])
  AC_SUBST([WARNING_FLAGS])
  AC_SUBST([NVCC_WARNING_FLAGS])
  AC_SUBST([INSTRUMENT_FLAGS])
])
