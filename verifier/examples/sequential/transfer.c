// Moving money between accounts keeps the total: a linear invariant of an unbounded loop.
#include <assert.h>

int main(void) {
    int current = __VERIFIER_nondet_int(), savings = 0;
    __VERIFIER_assume(current >= 0);
    int total = current;
    while (current > 0) {
        current--;
        savings++;
    }
    assert(savings == total);
}
