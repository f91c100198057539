#!/bin/sh
# The JVM can name files with accented letters only in a locale that is installed and has them.
case $(locale charmap 2>&1) in UTF-8 | ISO-8859-*) ;; *) export LC_ALL=C.UTF-8 ;; esac
exec /opt/tilewright/bin/tilewright "$@"
