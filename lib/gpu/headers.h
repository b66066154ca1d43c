/* The text of the skeletons' headers, as build-aux/embed-headers writes it. */
#ifndef CUDAOPS_HEADERS_H
#define CUDAOPS_HEADERS_H

extern const int header_count;
extern const char *const header_names[], *const header_texts[];

#endif
