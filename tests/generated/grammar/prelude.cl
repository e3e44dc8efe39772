/* What every generated kernel may use. */
#define X get_global_id(0)
#define Y get_global_id(1)
#define Z get_global_id(2)
#define AT(column, row, pitch) ((row) * (pitch) + (column))
#define LESSER(one, other) ((one) < (other) ? (one) : (other))
#define TILE 4

typedef int index;
typedef uint word;
typedef struct {
    int w;
    int h;
    int k;
} shape;
typedef struct {
    int key;
    short low;
    short high;
    int weight;
} cell;

int flat(int column, int row, int pitch)
{
    return row * pitch + column;
}

int around(int at, int count)
{
    if (at < 0) {
        at += count;
    }
    if (at >= count) {
        at -= count;
    }
    return at;
}

int mirror(int at, int count)
{
    if (at < 0) {
        return -at;
    }
    return at < count ? at : 2 * count - 2 - at;
}

int halvings(uint number)
{
    int count = 0;
    while (number > 1) {
        number >>= 1;
        count++;
    }
    return count;
}

void bump(int *number, int by)
{
    *number += by;
}

void order(int *low, int *high)
{
    if (*low > *high) {
        int kept = *low;
        *low = *high;
        *high = kept;
    }
}
