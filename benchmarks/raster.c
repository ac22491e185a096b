#include <stdlib.h>

unsigned bitmap[512];

static void flip(int x, int y) { bitmap[y * 4 + (x >> 5)] ^= 1u << (x & 31); }

static void line(int x, int y, int to_x, int to_y) {
    int width = abs(to_x - x), height = abs(to_y - y);
    int step_x = x < to_x ? 1 : -1, step_y = y < to_y ? 1 : -1;
    int error = width - height;
    while (x != to_x || y != to_y) {
        flip(x, y);
        int twice = 2 * error;
        if (twice > -height) error -= height, x += step_x;
        if (twice < width) error += width, y += step_y;
    }
}

int run(int zero) {
    unsigned seed = zero, hash = 0;
    for (int n = 0; n < 300; n++) {
        seed = seed * 22695477 + 1;
        line(seed >> 4 & 127, seed >> 11 & 127, seed >> 18 & 127, seed >> 25 & 127);
    }
    for (int i = 0; i < 512; i++) hash = hash * 31 + bitmap[i];
    return hash & 0xFFFFFF;
}
