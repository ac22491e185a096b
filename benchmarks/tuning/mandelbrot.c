int escape(int cx, int cy) {
    int x = 0, y = 0, xx = 0, yy = 0, n = 0;
    while (n < 32 && xx + yy <= 4 << 12) {
        y = (x * y >> 11) + cy;
        x = xx - yy + cx;
        xx = x * x >> 12;
        yy = y * y >> 12;
        n++;
    }
    return n;
}

int run(int sum) {
    for (int row = 0; row < 32; row++)
        for (int column = 0; column < 48; column++) sum += escape(column * 256 - 8192, row * 256 - 4096);
    return sum;
}
