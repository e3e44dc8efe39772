/* Asks about the launch from an included file, which sees no argument of any kernel. */
uint included_fact(uint which, uint axis)
{
    switch (which) {
    case 0:
        return get_group_id(axis);
    case 1:
        return get_num_groups(axis);
    default:
        return get_global_size(axis);
    }
}
