# Usage: cmake -DPROGRAM=PATH -DVERSION=X.Y.Z -P WriteManual.cmake
#
# Writes pm4.1 in the current folder, with the commands as the program describes them.

execute_process(COMMAND ${PROGRAM} __manual OUTPUT_VARIABLE COMMANDS OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
string(TIMESTAMP DATE %Y-%m-%d UTC)
configure_file(${CMAKE_CURRENT_LIST_DIR}/pm4.1.in pm4.1 @ONLY)
file(TOUCH pm4.1)
