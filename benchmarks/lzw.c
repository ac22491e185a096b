enum { SLOTS = 2048, CODES = 1500 };
int keys[SLOTS], codes[SLOTS];

static int find(int key) {
    int slot = (key * 40503u >> 4) & (SLOTS - 1);
    while (codes[slot] && keys[slot] != key) slot = (slot + 1) & (SLOTS - 1);
    return slot;
}

int run(int zero) {
    unsigned seed = zero;
    int prefix = 0, next = 256, sum = 0;
    for (int i = 0; i < 4000; i++) {
        seed = seed * 1103515245 + 12345;
        int letter = 'a' + (seed >> 16 & seed >> 22 & 7);
        int key = prefix << 8 | letter;
        int slot = find(key);
        if (codes[slot]) prefix = codes[slot];
        else {
            if (next < CODES) {
                keys[slot] = key;
                codes[slot] = next++;
            }
            sum += prefix;
            prefix = letter;
        }
    }
    return sum + prefix;
}
