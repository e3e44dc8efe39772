#include "factor.h"

kernel void multiply(global uchar *values)
{
    values[get_global_id(0)] *= FACTOR + MORE;
}
