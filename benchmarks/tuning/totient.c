int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }

int run(int count) {
    for (int a = 1; a < 81; a++)
        for (int b = 1; b < a; b++)
            if (gcd(a, b) == 1) count++;
    return count;
}
