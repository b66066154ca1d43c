#!/bin/sh
# Stands in for the test programs when configure did not find what they need.
echo '1..1'
echo 'not ok 1 - the tests need Check and MPFR: install check and libmpfr-dev, and configure again'
