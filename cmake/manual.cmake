# Writes collcheck.1 from the program's own help, so that the two cannot differ. Takes PROGRAM and VERSION.
function(help_of variable)
  execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE text RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "${PROGRAM} ${ARGN} --help failed")
  endif()
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

help_of(usage)
string(REGEX MATCHALL "\n  [a-z]+ " commands "${usage}")
set(page ".TH COLLCHECK 1 \"\" \"collcheck ${VERSION}\"
.SH NAME
collcheck \\- check that collective communication is right and reproducible
.SH SYNOPSIS
.B collcheck
.IR COMMAND \" [\" ARGUMENT ]...
.br
.B collcheck \\-\\-version
.SH DESCRIPTION
collcheck runs the collectives of MPI, NCCL, a schedule or a plugin on real ranks,
and judges each result against exact arithmetic.
.B collcheck run smoke
is a first check that takes under a minute.
")
foreach(command ${commands})
  string(STRIP "${command}" command)
  help_of(text ${command})
  string(REGEX REPLACE "^([^:]*): ([^\n]*)\n" ".SH \\1\n\\2\n" text "${text}")
  string(REGEX REPLACE "\n  (\\\\-[^ ]+( [A-Z][^ ]*)?) +" "\n.TP\n.B \\1\n" text "${text}")
  string(REGEX REPLACE "\n([a-z]+)   +" "\n.TP\n.B \\1\n" text "${text}")
  string(REGEX REPLACE "\n  (collcheck [^\n]*)" "\n.IP\n\\1" text "${text}")
  string(REPLACE "\n\n" "\n.PP\n" text "${text}")
  string(APPEND page "${text}")
endforeach()
file(WRITE collcheck.1 "${page}.SH EXIT STATUS
0 if all held, 1 if a check failed, 2 for wrong usage or input, 3 if there is no verdict, and 128+n on signal n.
.SH FILES
Under the installation's prefix:
.TP
.I share/collcheck
suites, known defects, examples and CI recipes
.TP
.I share/doc/collcheck
the manual
")
