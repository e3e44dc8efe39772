/* Shares a host's devices out among the ranks that run on it. */
#ifndef CLI_BATCH_SHARE_H
#define CLI_BATCH_SHARE_H

/* Returns this rank's part of the device list `devices`, to free, or NULL to use the list as it is.
 * All ranks call it together. */
char *share_devices(const char *devices);

#endif
