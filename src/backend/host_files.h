/* Carries out the commands of the host's lane that touch arrays in files. */
#ifndef CWI_BACKEND_HOST_FILES_H
#define CWI_BACKEND_HOST_FILES_H

#include "backend/command.h"

/* Does the command and sets its outcome, or returns false if it concerns no file. An ALLOCATE makes
 * its file in the folder `spill`. */
bool cwi_host_execute_on_files(cwi_command *command, const char *spill);

#endif
