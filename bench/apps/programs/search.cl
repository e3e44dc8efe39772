/* One level of a breadth-first search, with a work-item for each node. A depth of -1 is unvisited. */
kernel void expand(global const int *starts, global const int *targets, global const int *depths,
                   global uchar *reached, int level)
{
    int node = get_global_id(0);
    if (depths[node] == level) {
        for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
            reached[targets[edge]] = 1;
        }
    }
}

kernel void visit(global const uchar *reached, global int *depths, global int *grew, int level)
{
    int node = get_global_id(0);
    if (reached[node] && depths[node] < 0) {
        depths[node] = level + 1;
        *grew = 1;
    }
}
