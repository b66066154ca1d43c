#!/bin/sh
# The manual: a page for each function, and examples that compile and run.
# shellcheck source=tests/tap.sh
. "${srcdir:?}/tests/tap.sh"

has_every_function() {
    "$srcdir/build-aux/man-links" "$srcdir"/man/*.3 | cut -d' ' -f1 | sed 's/\.3$//' | sort >"$scratch/named"
    ! declared_functions | comm -23 - "$scratch/named" | grep .
}

has_every_section() {
    for section in SYNOPSIS DESCRIPTION 'RETURN VALUE' ATTRIBUTES EXAMPLES 'SEE ALSO'; do
        grep -qx ".SH $section" "$1" || { echo "no $section" && return 1; }
    done
}

# example_runs PAGE COMPILER SUFFIX: the page's last example is a whole program, which checks itself.
example_runs() {
    sed -n '/^\.SH EXAMPLES/,$p' "$1" | sed -n '/^\.EX/,/^\.EE/{/^\.E[XE]/!p}' |
        sed -e 's/\\-/-/g' -e 's/\\&//g' -e 's/\\e/\\/g' >"$scratch/example.$3"
    link "$2" "$scratch/example" "$scratch/example.$3" && { [ "$2" = mpicc ] || "$scratch/example"; }
}

check 'every function has a page' has_every_function
for page in "$srcdir"/man/*.3; do
    check "${page##*/} is complete" has_every_section "$page"
done
for page in "$srcdir"/man/*.[37]; do
    name="the example of ${page##*/}"
    case $page in
    *c++*) check "$name" example_runs "$page" "$CXX -std=c++17" cpp ;;
    *mpi*) if command -v mpicc >/dev/null; then
        export OMPI_CC="$CC"
        check "$name" example_runs "$page" mpicc c
    else
        skip "$name" 'Open MPI is not installed'
    fi ;;
    *) check "$name" example_runs "$page" "$CC" c ;;
    esac
done
finish
