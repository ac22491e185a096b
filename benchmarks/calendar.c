const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

static int leap(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

static int easter(int year) {
    int century = year / 100;
    int moon = (19 * (year % 19) + 15 + century - (century / 4 + (8 * century + 13) / 25)) % 30;
    if (moon == 29 || (moon == 28 && year % 19 > 10)) moon--;
    int sunday = (2 * (year % 4) + 4 * (year % 7) + 6 * moon + 4 + century - century / 4) % 7;
    return 22 + moon + sunday;
}

int run(int fridays) {
    int day = 6, dates = 0;
    for (int year = 2000; year < 2400; year++) {
        dates += easter(year);
        for (int month = 0; month < 12; month++) {
            if ((day + 12) % 7 == 5) fridays++;
            day += lengths[month];
            if (month == 1 && leap(year)) day++;
        }
    }
    return fridays * 100000 + dates;
}
