/* Integer kernels whose results depend on every launch, and on their order. */
uint scramble(uint value, uint salt)
{
    return (value ^ value >> 15) * 2654435761u + salt;
}

kernel void stir(global uint *values, uint salt)
{
    values[get_global_id(0)] = scramble(values[get_global_id(0)], salt);
}

/* One work-item. */
kernel void sample(global const uint *values, global uint *scalar, uint position)
{
    *scalar = values[position];
}

/* The work grows with the square of the id. */
kernel void stir_skewed(global uint *values)
{
    uint id = get_global_id(0);
    uint value = values[id];
    for (uint round = 0; round <= id * id >> 15; round++) {
        value = scramble(value, round);
    }
    values[id] = value;
}
