// Two inputs in known ranges, and a bound on their sum.
#include <assert.h>

int main(void) {
    int x = __VERIFIER_nondet_int(), y = __VERIFIER_nondet_int();
    __VERIFIER_assume((0 <= x && x <= 2) || (4 <= x && x <= 6));
    __VERIFIER_assume(0 <= y && y <= 5);
    int z = x + y;
    assert(z <= 12);
}
