#define LENGTH 4000
unsigned remainders[256];
unsigned char message[LENGTH];

void build_table(void) {
    for (unsigned n = 0; n < 256; n++) {
        unsigned r = n;
        for (int bit = 0; bit < 8; bit++) r = r & 1 ? 0xEDB88320 ^ (r >> 1) : r >> 1;
        remainders[n] = r;
    }
}

unsigned crc(const unsigned char *bytes, int length) {
    unsigned r = -1;
    for (int i = 0; i < length; i++) r = remainders[(r ^ bytes[i]) & 255] ^ (r >> 8);
    return ~r;
}

int run(int zero) {
    build_table();
    for (int i = 0; i < LENGTH; i++) message[i] = i * i + 7 + zero;
    return crc(message, LENGTH) ^ crc(message + 100, 1000);
}
