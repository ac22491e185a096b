#define LENGTH 120
int first[LENGTH], second[LENGTH], row[LENGTH + 1];

static int min(int a, int b) { return a < b ? a : b; }

int *text(int *letters, unsigned seed) {
    for (int i = 0; i < LENGTH; i++) {
        seed = seed * 69069 + 1;
        letters[i] = seed >> 16 & 3;
    }
    return letters;
}

int distance(const int *a, const int *b, int n) {
    for (int j = 0; j <= n; j++) row[j] = j;
    for (int i = 0; i < n; i++) {
        int diagonal = row[0];
        row[0] = i + 1;
        for (int j = 0; j < n; j++) {
            int above = row[j + 1], best = a[i] == b[j] ? diagonal : diagonal + 1;
            row[j + 1] = min(best, min(above, row[j]) + 1);
            diagonal = above;
        }
    }
    return row[n];
}

int run(int zero) { return distance(text(first, 1 + zero), text(second, 2 + zero), LENGTH); }
