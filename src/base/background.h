/* Keeps a program from ending while a thread of ours is inside a driver's compiler, whose static
 * objects it would destroy under that thread. */
#ifndef CWI_BASE_BACKGROUND_H
#define CWI_BASE_BACKGROUND_H

#include <stdbool.h>

/* `exit` waits for what lies between these two. The first returns false if that has begun already,
 * and work that nobody needs should then be left out. The second follows either way. */
bool cwi_background_begin(void);
void cwi_background_end(void);

#endif
