// The lights of a crossing, with a request button. They must never both be green.
// Here a late request keeps the walkers going.
#include <assert.h>

enum light { RED, GREEN, AMBER };
enum light cars = GREEN, walkers = RED;
int requested, waited;

void tick(void) {
    if (__VERIFIER_nondet_bool())
        requested = 1;
    switch (cars) {
    case GREEN:
        if (requested && ++waited > 3) cars = AMBER;
        break;
    case AMBER:
        cars = RED;
        walkers = GREEN;
        requested = 0;
        break;
    case RED:
        if (--waited == 0) {
            if (!requested) walkers = RED;
            cars = GREEN;
        }
    }
}

int main(void) {
    for (;;) {
        tick();
        assert(cars != GREEN || walkers != GREEN);
    }
}
