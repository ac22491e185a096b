char word[17];

int matches(const char *pattern, const char *text) {
    if (!*pattern) return !*text;
    if (*pattern == '*') return matches(pattern + 1, text) || (*text && matches(pattern, text + 1));
    if (!*text) return 0;
    if (*pattern == '?' || *pattern == *text) return matches(pattern + 1, text + 1);
    return 0;
}

int run(int count) {
    unsigned seed = 0;
    for (int n = 0; n < 150; n++) {
        for (int i = 0; i < 16; i++) {
            seed = seed * 214013 + 2531011;
            word[i] = 'a' + (seed >> 20 & 3);
        }
        count += matches("*ab*cd*", word) + matches("a*b?c*", word) + matches("*a??a*d", word) +
                 matches("?*dd*a?", word);
    }
    return count;
}
