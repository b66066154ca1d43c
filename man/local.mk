dist_man_MANS = \
	man/cudaops-c++.7 man/cudaops-kernel.7 man/cudaops.1 man/cudaops.7 man/cudaops_accumulate.3 \
	man/cudaops_add.3 man/cudaops_alloc.3 man/cudaops_compile.3 man/cudaops_device_count.3 \
	man/cudaops_fanout.3 man/cudaops_min.3 man/cudaops_mpi_sum.3 man/cudaops_open.3 man/cudaops_run.3 \
	man/cudaops_run_batch.3 man/cudaops_run_segments.3 man/cudaops_set_launch.3 man/cudaops_stream_acquire.3 \
	man/cudaops_strerror.3 man/cudaops_sum.3 man/cudaops_timer_start.3
EXTRA_DIST += build-aux/man-links

# Every other name in a page's NAME section is a link to it.
MAN_LINKS = $(SHELL) $(srcdir)/build-aux/man-links $(srcdir)/man/*.3

install-data-hook:
	$(MAN_LINKS) | while read -r name page; do \
	  test $$name = $$page || $(LN_S) -f $$page '$(DESTDIR)$(man3dir)'/$$name || exit; done

uninstall-hook:
	$(MAN_LINKS) | while read -r name page; do rm -f '$(DESTDIR)$(man3dir)'/$$name; done
