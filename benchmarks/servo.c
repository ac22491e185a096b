#include <stdlib.h>

struct pid {
    int integral, last;
} state;

static int clamp(int value, int limit) { return value > limit ? limit : value < -limit ? -limit : value; }

static int control(struct pid *pid, int error) {
    pid->integral = clamp(pid->integral + error, 20000);
    int change = error - pid->last;
    pid->last = error;
    return clamp((300 * error + 3 * pid->integral + 1900 * change) >> 8, 2000);
}

int run(int total) {
    int position = 0, speed = 0;
    for (int step = 0; step < 4000; step++) {
        int target = step & 128 ? 5000 : -3000;
        speed += (control(&state, target - position) - (speed >> 2)) >> 4;
        position += speed;
        total += abs(target - position);
    }
    return total;
}
