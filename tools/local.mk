# The sweep, which the tests drive too.
noinst_LTLIBRARIES += tools/libsweep.la
tools_libsweep_la_SOURCES = tools/choices.c tools/choices.h tools/random.c tools/random.h tools/sweep.c \
	tools/sweep.h tools/trial.c tools/trial.h

bin_PROGRAMS += tools/cudaops
tools_cudaops_SOURCES = tools/bench.c tools/commands.h tools/info.c tools/ladder.c tools/main.c tools/timing.c \
	tools/verify.c
tools_cudaops_LDADD = tools/libsweep.la $(LDADD)
