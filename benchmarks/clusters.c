enum { POINTS = 2000 };
int parents[POINTS], sizes[POINTS];
unsigned seed;

static int point(void) {
    seed = seed * 69069 + 1;
    return (seed >> 16) * POINTS >> 16;
}

static int root(int p) {
    while (parents[p] != p) {
        parents[p] = parents[parents[p]];
        p = parents[p];
    }
    return p;
}

static void attach(int small, int large) {
    parents[small] = large;
    sizes[large] += sizes[small];
}

int run(int clusters) {
    int largest = 0;
    for (int p = 0; p < POINTS; p++) parents[p] = p, sizes[p] = 1;
    for (int edge = 0; edge < 3000; edge++) {
        int a = root(point());
        int b = root(point());
        if (a == b) continue;
        if (sizes[a] < sizes[b]) attach(a, b);
        else attach(b, a);
    }
    for (int p = 0; p < POINTS; p++)
        if (parents[p] == p) {
            clusters++;
            if (sizes[p] > largest) largest = sizes[p];
        }
    return largest * 1000 + clusters;
}
