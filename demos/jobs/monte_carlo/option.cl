/* A European call option. `option` holds the spot price, the strike, and the interest and the
 * variance up to expiry. */

/* Two uniform numbers in (0, 1), by SplitMix64. */
float2 uniform_pair(ulong counter)
{
    ulong bits = counter * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (convert_float2(as_uint2(bits ^ bits >> 31) >> 9) + 0.5f) * 0x1p-23f;
}

/* Each work-item gives the mean of its payoffs, and of their squares. */
kernel void simulate(global float2 *moments, float4 option, uint paths, ulong seed)
{
    float2 sums = 0;
    for (uint path = 0; path < paths; path++) {
        float2 random = uniform_pair((seed << 48) + get_global_id(0) * paths + path + 1);
        float normal = sqrt(-2 * log(random.x)) * cospi(2 * random.y);
        float last = option.x * exp(option.z - option.w / 2 + sqrt(option.w) * normal);
        float payoff = exp(-option.z) * fmax(last - option.y, 0);
        sums += (float2)(payoff, payoff * payoff);
    }
    moments[get_global_id(0)] = sums / paths;
}

float normal_below(float x)
{
    return erfc(-x * M_SQRT1_2_F) / 2;
}

float black_scholes(float4 option)
{
    float high = (log(option.x / option.y) + option.z + option.w / 2) / sqrt(option.w);
    return option.x * normal_below(high) -
           option.y * exp(-option.z) * normal_below(high - sqrt(option.w));
}

/* Gives the price with its standard error, and how many of those it is from the formula. */
kernel void conclude(global const float2 *moments, global float *price, global float *deviations,
                     float4 option, uint walkers, uint paths)
{
    float2 mean = 0;
    for (uint i = 0; i < walkers; i++) {
        mean += moments[i] / walkers;
    }
    price[0] = mean.x;
    price[1] = sqrt((mean.y - mean.x * mean.x) / walkers / paths);
    *deviations = fabs(price[0] - black_scholes(option)) / price[1];
}
