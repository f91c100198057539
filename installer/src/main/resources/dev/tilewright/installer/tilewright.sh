#!/bin/sh
# The JVM can name files with accented letters only in a locale that is installed and has them.
case $(locale charmap 2>&1) in UTF-8 | ISO-8859-*) ;; *) export LC_ALL=C.UTF-8 ;; esac
# These end before the optimising compiler repays its time.
case ${1:-} in profile | inspect | decoder | fixes) launcher=brief ;; *) launcher=full ;; esac
exec "$(dirname "$(readlink -f "$0")")/tilewright-$launcher" "$@"
