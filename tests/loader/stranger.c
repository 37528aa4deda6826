/* Another product's library. It ends any program that loads it. */
#include <stdlib.h>

__attribute__((constructor)) static void start(void) { abort(); }
