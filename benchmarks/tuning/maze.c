#define SIDE 48
#define WALL -1
int grid[SIDE * SIDE], queue[SIDE * SIDE], tail;

static inline void visit(int cell, int distance) {
    if (!grid[cell]) {
        grid[cell] = distance;
        queue[tail++] = cell;
    }
}

int run(int zero) {
    unsigned seed = zero;
    int head = 0, sum = 0, cell = 24 * SIDE + 24;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            seed = seed * 22695477 + 1;
            if (x == 0 || y == 0 || x == SIDE - 1 || y == SIDE - 1 || (seed >> 20 & 3) == 0) grid[y * SIDE + x] = WALL;
        }
    grid[cell] = 0;
    visit(cell, 1);
    while (head < tail) {
        cell = queue[head++];
        int distance = grid[cell];
        sum += distance;
        visit(cell - 1, distance + 1);
        visit(cell + 1, distance + 1);
        visit(cell - SIDE, distance + 1);
        visit(cell + SIDE, distance + 1);
    }
    return sum;
}
