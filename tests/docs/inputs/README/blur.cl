kernel void blur(global const uchar4 *photo, global uchar4 *soft)
{
    int x = get_global_id(0), row = get_global_id(1) * get_global_size(0);
    soft[row + x] = hadd(photo[row + x], photo[row + max(x - 1, 0)]);
}
